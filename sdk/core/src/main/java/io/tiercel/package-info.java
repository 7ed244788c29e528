/** Tiercel: a multi-level cache of Caffeine, Redis and your database loader. Start at {@link io.tiercel.CacheClient}. */
@NullMarked
package io.tiercel;

import org.jspecify.annotations.NullMarked;
