/**
 * Change data capture, independent of the source: table mappings, the feed that turns changes into invalidations, and
 * leader election. The binlog reader and the Canal reader both use it; it imports neither.
 */
@NullMarked
package io.tiercel.binlog.internal.cdc;

import org.jspecify.annotations.NullMarked;
