/** Tiercel alone, under many virtual threads, huge calls and many caches. */
@NullMarked
package io.tiercel.benchmarks.isolation;

import org.jspecify.annotations.NullMarked;
