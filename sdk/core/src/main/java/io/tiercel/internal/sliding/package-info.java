/** Sliding expiry: each read restarts an entry's TTL. */
package io.tiercel.internal.sliding;
