/** The command that runs the benchmarks. */
@NullMarked
package io.tiercel.benchmarks;

import org.jspecify.annotations.NullMarked;
