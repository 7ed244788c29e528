/** What every section uses: rounds, threads and progress. */
@NullMarked
package io.tiercel.benchmarks.harness;

import org.jspecify.annotations.NullMarked;
