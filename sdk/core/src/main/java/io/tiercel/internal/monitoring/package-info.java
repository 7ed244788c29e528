/** Alerts, the monitors of the client and of the Redis servers, and the auditor. */
package io.tiercel.internal.monitoring;
