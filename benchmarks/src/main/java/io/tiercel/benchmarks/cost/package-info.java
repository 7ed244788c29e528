/** What a cache costs in memory, in time to start, at rest and as it grows. */
@NullMarked
package io.tiercel.benchmarks.cost;

import org.jspecify.annotations.NullMarked;
