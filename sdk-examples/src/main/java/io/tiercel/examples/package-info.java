/** Runs the examples, and holds what they share. */
@NullMarked
package io.tiercel.examples;

import org.jspecify.annotations.NullMarked;
