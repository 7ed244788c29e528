/** How quickly, and how many, changed rows leave the caches by way of the binlog. */
@NullMarked
package io.tiercel.benchmarks.binlog;

import org.jspecify.annotations.NullMarked;
