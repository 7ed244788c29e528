/** A product detail service on several nodes. */
@NullMarked
package io.tiercel.examples.demo;

import org.jspecify.annotations.NullMarked;
