/** Converts cache keys to ids, and names every Redis key. */
package io.tiercel.internal.key;
