/** The read pipeline. Start at {@link io.tiercel.internal.read.ReadPipeline}, which shows the order of a miss. */
package io.tiercel.internal.read;
