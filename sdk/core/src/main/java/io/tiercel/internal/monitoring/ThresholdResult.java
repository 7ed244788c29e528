package io.tiercel.internal.monitoring;

import io.tiercel.api.Alert;

/** A measurement compared with its threshold. {@code message} describes it whether or not it is a breach. */
public record ThresholdResult(Alert.Kind kind, boolean breached, String message) {}
