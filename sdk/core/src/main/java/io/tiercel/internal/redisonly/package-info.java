/** Values that have no database behind them: sessions, cache-only puts and their atomic operations. */
package io.tiercel.internal.redisonly;
