package io.tiercel.testkit;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.UnknownHostException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.IntFunction;

/**
 * Free ports on 127.0.0.1. They lie below the range that the system gives to outgoing connections, so that none of
 * those takes the port of a killed server before it restarts.
 */
final class Loopback {
    static final String HOST = "127.0.0.1";

    private static final int FIRST_PORT = 10_000;
    private static final int CLUSTER_BUS_OFFSET = 10_000;

    private static int cursor = ThreadLocalRandom.current().nextInt(CLUSTER_BUS_OFFSET);

    private Loopback() {}

    /** Starts something on a free port, and again on another if a different program took that port first. */
    static <T> T onFreePort(IntFunction<T> start) {
        for (int attempt = 1; ; attempt++) {
            try {
                return start.apply(freePort());
            } catch (IllegalStateException | UncheckedIOException e) {
                if (attempt == 3 || !String.valueOf(e.getMessage()).contains("already in use")) {
                    throw e;
                }
            }
        }
    }

    /** A free port whose Redis Cluster bus port is free as well. */
    private static synchronized int freePort() {
        for (int tried = 0; tried < CLUSTER_BUS_OFFSET; tried++) {
            // A prime stride visits every port, and keeps two JVMs from following each other closely.
            cursor = (cursor + 4_099) % CLUSTER_BUS_OFFSET;
            int port = FIRST_PORT + cursor;
            if (isFree(port) && isFree(port + CLUSTER_BUS_OFFSET)) {
                return port;
            }
        }
        throw new IllegalStateException("cannot listen on any port of " + HOST + " from 10000 to 19999");
    }

    static InetSocketAddress address(int port) throws UnknownHostException {
        return new InetSocketAddress(InetAddress.getByAddress(new byte[] {127, 0, 0, 1}), port);
    }

    static ServerSocket listen(int port) throws IOException {
        ServerSocket socket = new ServerSocket();
        try {
            socket.setReuseAddress(true);
            socket.bind(address(port), 1024);
            return socket;
        } catch (IOException e) {
            socket.close();
            throw e;
        }
    }

    private static boolean isFree(int port) {
        try {
            listen(port).close();
            return true;
        } catch (IOException taken) {
            return false;
        }
    }
}
