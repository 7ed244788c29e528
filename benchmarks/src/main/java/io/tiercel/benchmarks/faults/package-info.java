/** What happens in a stampede, a race or an outage. */
@NullMarked
package io.tiercel.benchmarks.faults;

import org.jspecify.annotations.NullMarked;
