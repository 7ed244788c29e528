/** Tiercel and its peers behind one interface, each in its fastest fair set-up. */
@NullMarked
package io.tiercel.benchmarks.contenders;

import org.jspecify.annotations.NullMarked;
