package io.tiercel.testkit;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/**
 * A TCP proxy on 127.0.0.1 that plays a bad network. Give its address to one client to cut off only that client. Faults
 * can be combined, and last until {@link #heal()}.
 */
public final class FaultProxy implements AutoCloseable {
    private final int port;
    private final int targetPort;
    private final String scheme;
    private final Faults faults = new Faults();
    private final Set<ProxyLink> links = ConcurrentHashMap.newKeySet();
    private Listener listener;
    private boolean closed;

    private record Listener(ServerSocket socket, CompletableFuture<Boolean> stopped) {}

    private FaultProxy(int port, int targetPort, String scheme) {
        this.port = port;
        this.targetPort = targetPort;
        this.scheme = scheme;
        this.listener = listen();
    }

    /** Starts a proxy in front of the server. */
    public static FaultProxy to(RedisServer server) {
        String scheme = URI.create(server.uri()).getScheme();
        return Loopback.onFreePort(port -> new FaultProxy(port, server.port(), scheme));
    }

    /** Starts a proxy in front of any port of 127.0.0.1. */
    public static FaultProxy to(int targetPort) {
        if (targetPort < 1 || targetPort > 65_535) {
            throw new IllegalArgumentException("port " + targetPort + ": give the server's port, from 1 to 65535");
        }
        return Loopback.onFreePort(port -> new FaultProxy(port, targetPort, "redis"));
    }

    /** The proxy's own port on 127.0.0.1. */
    public int port() {
        return port;
    }

    /** The proxy's address as a Redis URI. */
    public String uri() {
        return scheme + "://" + Loopback.HOST + ":" + port;
    }

    /** How many connections neither their client nor the proxy has closed. */
    public int openConnections() {
        return (int) links.stream().filter(ProxyLink::isOpen).count();
    }

    /** How many of the open connections have lost bytes in a black hole. Await it to know that a message is gone. */
    public int silencedConnections() {
        return (int) links.stream()
                .filter(link -> link.isOpen() && link.hasLostBytes())
                .count();
    }

    /** Closes every connection, once. Clients can connect again. */
    public void closeConnections() {
        links.forEach(ProxyLink::close);
    }

    /** Closes every connection and refuses new ones, as a stopped server does. */
    public synchronized void refuse() {
        try {
            listener.socket().close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        listener.stopped().join();
        closeConnections();
    }

    /**
     * Holds back all that the server sends by this long, which adds as much to every round trip. Commands still arrive
     * at once, and throughput is not limited below 32 MB per delay on each connection.
     */
    public void delay(Duration delay) {
        if (delay.isNegative()) {
            throw new IllegalArgumentException("delay " + delay + " is negative: use Duration.ZERO for none");
        }
        faults.delayNanos = delay.toNanos();
    }

    /**
     * Makes all bytes vanish, in both directions and on new connections too, with no socket error. A connection that
     * lost bytes stays silent for good; one that was idle works again after {@link #heal()}.
     */
    public void blackHole() {
        faults.blackHole = true;
    }

    /**
     * Like {@link #blackHole()}, but only for the connections that have sent a {@code SUBSCRIBE} so far. The proxy
     * cannot tell these apart under TLS.
     */
    public void blackHoleSubscribers() {
        links.forEach(ProxyLink::blackHoleIfSubscriber);
    }

    /** Holds all bytes, in both directions. {@link #heal()} delivers them in order. */
    public void pause() {
        faults.paused = true;
    }

    /** Ends every fault. */
    public synchronized void heal() {
        faults.blackHole = false;
        links.forEach(ProxyLink::heal);
        faults.delayNanos = 0;
        faults.paused = false;
        if (listener.socket().isClosed() && !closed) {
            listener = listen();
        }
    }

    /** Closes every connection and frees the port. Further calls do nothing. */
    @Override
    public synchronized void close() {
        closed = true;
        refuse();
    }

    private Listener listen() {
        try {
            Listener started = new Listener(Loopback.listen(port), new CompletableFuture<>());
            Waits.startDaemon("proxy-accept", () -> accept(started));
            return started;
        } catch (IOException e) {
            throw new UncheckedIOException("cannot listen on port " + port + ": " + e.getMessage(), e);
        }
    }

    private void accept(Listener source) {
        try {
            while (true) {
                Socket client = source.socket().accept();
                ProxyLink link = new ProxyLink(client, faults, links::remove);
                links.add(link);
                link.start(targetPort);
            }
        } catch (IOException listenerClosed) {
            // refuse() closed the socket.
        } finally {
            source.stopped().complete(true);
        }
    }

    /** What is wrong with the network now. */
    static final class Faults {
        volatile long delayNanos;
        volatile boolean blackHole;
        volatile boolean paused;
    }
}
