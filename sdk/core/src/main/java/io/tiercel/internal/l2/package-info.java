/** L2: entries in Redis, their chunks, and the leases that fence loads. */
package io.tiercel.internal.l2;
