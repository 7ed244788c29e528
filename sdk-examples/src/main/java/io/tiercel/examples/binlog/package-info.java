/** Invalidation from the database's binlog. */
@NullMarked
package io.tiercel.examples.binlog;

import org.jspecify.annotations.NullMarked;
