/** Counters, and their registration with Micrometer. */
package io.tiercel.internal.metrics;
