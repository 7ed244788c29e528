/** A small shop that exports its meters to Prometheus and listens for alerts. */
@NullMarked
package io.tiercel.examples.monitoring;

import org.jspecify.annotations.NullMarked;
