/** One short program for each caching pattern. */
@NullMarked
package io.tiercel.examples.patterns;

import org.jspecify.annotations.NullMarked;
