/** Loads ahead of readers: warm-ups and pinned keys. */
package io.tiercel.internal.prefetch;
