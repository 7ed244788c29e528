package io.tiercel.cli;

import io.tiercel.internal.monitoring.ThresholdResult;

/** One line of {@code doctor}'s report. */
record CheckResult(Status status, String subject, String check, String detail) {
    enum Status {
        OK,
        /** Informational; does not affect the exit code. */
        NOTE,
        WARN,
        /** Tiercel cannot operate with this server or configuration. */
        FAIL
    }

    static CheckResult fromThreshold(String subject, ThresholdResult threshold) {
        String check = switch (threshold.kind()) {
            case LOW_HIT_RATE -> "hit rate";
            case KEY_SURGE -> "keys";
            case COMMAND_SURGE -> "commands";
            case MEMORY_HIGH -> "memory";
            case CONNECTIONS_HIGH -> "connections";
            case SLOW_COMMANDS -> "slow commands";
            case DEAD_LETTERS -> "dead letters";
            default -> "monitoring";
        };
        return new CheckResult(threshold.breached() ? Status.WARN : Status.OK, subject, check, threshold.message());
    }
}
