/** The values, keys and loaders of the workloads. */
@NullMarked
package io.tiercel.benchmarks.data;

import org.jspecify.annotations.NullMarked;
