package io.tiercel.canal;

import com.alibaba.otter.canal.client.CanalConnector;
import com.alibaba.otter.canal.client.impl.SimpleCanalConnector;
import com.alibaba.otter.canal.protocol.exception.CanalClientException;
import io.tiercel.binlog.internal.cdc.Arguments;
import io.tiercel.binlog.internal.cdc.ServerAddress;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A Canal destination and its connection parameters. */
record CanalSource(
        ServerAddress address,
        String destination,
        String user,
        @Nullable String password,
        String filter,
        Duration timeout) {

    /**
     * Subscribes without rolling back the current leader's batches. {@code connectionListener} receives each connection
     * first, so that another thread can close it to unblock I/O.
     */
    CanalConnector subscribe(Consumer<Closeable> connectionListener) throws IOException {
        InetSocketAddress server = address.resolve();
        int timeoutMillis = (int) timeout.toMillis();
        // Canal's connector has no connect timeout, so test reachability with a socket that has one.
        try (Socket probeSocket = new Socket()) {
            connectionListener.accept(probeSocket);
            probeSocket.connect(server, timeoutMillis);
        }
        SimpleCanalConnector connector = new SimpleCanalConnector(server, user, password, destination, timeoutMillis);
        connector.setRollbackOnConnect(false);
        try {
            connectionListener.accept(connector::disconnect);
            connector.connect();
            connector.subscribe(filter);
            return connector;
        } catch (CanalClientException e) {
            connector.disconnect();
            throw toIoException(e);
        }
    }

    /** Keeps only the first line of the message, which contains the server's stack trace. */
    static IOException toIoException(CanalClientException e) {
        String firstLine = String.valueOf(e.getMessage()).lines().findFirst().orElse("");
        return new IOException(Arguments.sanitizeText(firstLine), e);
    }

    /** Omits the password. The default reader name is a hash of this text, so it must not change. */
    @Override
    public String toString() {
        return "destination \"" + Arguments.sanitizeText(destination) + "\" of Canal at " + address;
    }
}
