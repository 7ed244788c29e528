/** Counters with a fixed window, in Redis's strings. */
package io.tiercel.internal.counter;
