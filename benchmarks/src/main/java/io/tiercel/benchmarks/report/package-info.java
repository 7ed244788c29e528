/** Tables, goals, Markdown and the chart. */
@NullMarked
package io.tiercel.benchmarks.report;

import org.jspecify.annotations.NullMarked;
