/** Invalidates caches from a Canal server. Start at {@link io.tiercel.canal.CanalReader}. */
@NullMarked
package io.tiercel.canal;

import org.jspecify.annotations.NullMarked;
