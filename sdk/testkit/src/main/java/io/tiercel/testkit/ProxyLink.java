package io.tiercel.testkit;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.net.Proxy;
import java.net.Socket;
import java.util.Arrays;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;

/**
 * One connection through a {@link FaultProxy}. One thread forwards requests. Replies take two, with a queue between
 * them, so that reading goes on while earlier bytes wait out their delay.
 */
final class ProxyLink {
    private static final int BUFFER_BYTES = 64 * 1024;
    private static final int MAX_QUEUED_BYTES = 32 * 1024 * 1024;
    private static final long RECHECK_NANOS = 2_000_000;
    private static final byte[] SUBSCRIBE = "SUBSCRIBE\r\n".getBytes(US_ASCII);
    private static final byte[] END = {};

    private final Socket client;
    private final Socket server = new Socket(Proxy.NO_PROXY);
    private final FaultProxy.Faults faults;
    private final Consumer<ProxyLink> onClose;
    private final BlockingQueue<Chunk> replies = new LinkedBlockingQueue<>();
    private final AtomicInteger queuedBytes = new AtomicInteger();

    private volatile boolean subscriber;
    private volatile boolean singledOut;
    private volatile boolean lostBytes;
    private volatile boolean clientFinished;
    private volatile boolean closed;
    private int subscribeBytesSeen;

    private static final class Chunk {
        final byte[] bytes;
        final long arrival = System.nanoTime();

        Chunk(byte[] bytes) {
            this.bytes = bytes;
        }
    }

    ProxyLink(Socket client, FaultProxy.Faults faults, Consumer<ProxyLink> onClose) {
        this.client = client;
        this.faults = faults;
        this.onClose = onClose;
    }

    void start(int targetPort) {
        Waits.startDaemon("proxy-requests", () -> {
            connect(targetPort);
            Waits.startDaemon("proxy-read", this::readReplies);
            Waits.startDaemon("proxy-write", this::writeReplies);
            forwardRequests();
        });
    }

    boolean isOpen() {
        return !closed && !clientFinished;
    }

    boolean hasLostBytes() {
        return lostBytes;
    }

    void blackHoleIfSubscriber() {
        singledOut = subscriber;
    }

    void heal() {
        singledOut = false;
    }

    void close() {
        closed = true;
        closeQuietly(client);
        closeQuietly(server);
        onClose.accept(this);
    }

    private void connect(int targetPort) {
        try {
            client.setTcpNoDelay(true);
            server.setTcpNoDelay(true);
            server.connect(Loopback.address(targetPort));
        } catch (IOException e) {
            // The reply threads find it closed, and treat that like any other end of the server's side.
            closeQuietly(server);
        }
    }

    private void forwardRequests() {
        byte[] buffer = new byte[BUFFER_BYTES];
        for (int length = read(client, buffer); length >= 0; length = read(client, buffer)) {
            watchForSubscribe(buffer, length);
            awaitTurn(System.nanoTime(), false);
            if (!vanishes()) {
                write(server, buffer, length);
            }
        }
        clientFinished = true;
        if (vanishes()) {
            close();
            return;
        }
        try {
            // Only half closed: replies may still be on their way.
            server.shutdownOutput();
        } catch (IOException serverGone) {
            close();
        }
    }

    private void readReplies() {
        byte[] buffer = new byte[BUFFER_BYTES];
        for (int length = read(server, buffer); length >= 0; length = read(server, buffer)) {
            queuedBytes.addAndGet(length);
            replies.add(new Chunk(Arrays.copyOf(buffer, length)));
            while (queuedBytes.get() > MAX_QUEUED_BYTES && !closed) {
                LockSupport.parkNanos(RECHECK_NANOS);
            }
        }
        replies.add(new Chunk(END));
    }

    private void writeReplies() {
        try {
            Chunk chunk;
            do {
                chunk = replies.take();
                awaitTurn(chunk.arrival, true);
                if (!vanishes()) {
                    write(client, chunk.bytes, chunk.bytes.length);
                }
                queuedBytes.addAndGet(-chunk.bytes.length);
            } while (chunk.bytes.length > 0);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        // A black hole swallows the server's goodbye as well.
        if (!lostBytes || clientFinished) {
            close();
        }
    }

    private void awaitTurn(long arrival, boolean delayed) {
        while (!closed) {
            long remaining = delayed ? faults.delayNanos - (System.nanoTime() - arrival) : 0;
            if (faults.paused) {
                LockSupport.parkNanos(RECHECK_NANOS);
            } else if (remaining > 0) {
                LockSupport.parkNanos(Math.min(remaining, RECHECK_NANOS));
            } else {
                return;
            }
        }
    }

    /** Whether the bytes at hand are lost. After a gap nothing more may pass, as on a real TCP connection. */
    private boolean vanishes() {
        if (faults.blackHole || singledOut) {
            lostBytes = true;
        }
        return lostBytes;
    }

    /** Looks for the command's name in either case, even where it is split between two reads. */
    private void watchForSubscribe(byte[] buffer, int length) {
        for (int i = 0; i < length && !subscriber; i++) {
            int letter = buffer[i] >= 'a' ? buffer[i] - ('a' - 'A') : buffer[i];
            if (letter == SUBSCRIBE[subscribeBytesSeen]) {
                subscribeBytesSeen++;
            } else {
                subscribeBytesSeen = letter == SUBSCRIBE[0] ? 1 : 0;
            }
            if (subscribeBytesSeen == SUBSCRIBE.length) {
                subscriber = true;
            }
        }
    }

    /** A reset or a closed socket ends the stream like an orderly close. */
    private static int read(Socket from, byte[] buffer) {
        try {
            return from.getInputStream().read(buffer);
        } catch (IOException e) {
            return -1;
        }
    }

    private static void write(Socket to, byte[] bytes, int length) {
        try {
            to.getOutputStream().write(bytes, 0, length);
        } catch (IOException e) {
            // The thread that reads this socket then sees its end.
            closeQuietly(to);
        }
    }

    private static void closeQuietly(Socket socket) {
        try {
            socket.close();
        } catch (IOException e) {
            // The socket is unusable either way.
        }
    }
}
