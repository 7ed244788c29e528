/** Connections to Redis: topologies, combined round trips, the bus subscription and the circuit breaker. */
package io.tiercel.internal.redis;
