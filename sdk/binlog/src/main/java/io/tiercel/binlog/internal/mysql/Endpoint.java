package io.tiercel.binlog.internal.mysql;

import io.tiercel.binlog.internal.cdc.ServerAddress;
import java.time.Duration;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/** The connection parameters of a database server. */
public record Endpoint(
        ServerAddress address,
        String user,
        String password,
        @Nullable SSLContext tls,
        Duration timeout) {
    /** Omits the password. */
    @Override
    public String toString() {
        return address.toString();
    }
}
