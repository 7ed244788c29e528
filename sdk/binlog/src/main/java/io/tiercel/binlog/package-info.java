/** Invalidates caches when any writer changes a row. Start at {@link io.tiercel.binlog.TableMappings}. */
@NullMarked
package io.tiercel.binlog;

import org.jspecify.annotations.NullMarked;
