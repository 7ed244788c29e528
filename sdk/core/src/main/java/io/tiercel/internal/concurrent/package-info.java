/** The time source, the scheduler that owns every thread, and backoff. */
package io.tiercel.internal.concurrent;
