/** How fast each path is. */
@NullMarked
package io.tiercel.benchmarks.speed;

import org.jspecify.annotations.NullMarked;
