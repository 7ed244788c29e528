package io.tiercel.cli;

import io.tiercel.internal.monitoring.ServerInfo;
import org.jspecify.annotations.Nullable;

/** A server's {@code INFO} reply and the time at which it was received. Rates are computed from two samples. */
record InfoSample(ServerInfo info, long nanoTime) {
    /** Returns null if the server denies {@code INFO}. */
    static @Nullable InfoSample readSample(PrimaryServer server) {
        ServerInfo info = ServerInfo.read(server);
        return info == null ? null : new InfoSample(info, System.nanoTime());
    }

    long getDelta(String counter, InfoSample earlier) {
        return info.getLong(counter) - earlier.info.getLong(counter);
    }

    long getRatePerSecond(String counter, InfoSample earlier) {
        return Math.round(1e9 * getDelta(counter, earlier) / Math.max(1, nanoTime - earlier.nanoTime));
    }
}
