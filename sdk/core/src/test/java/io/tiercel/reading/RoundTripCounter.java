package io.tiercel.reading;

import java.io.FilterInputStream;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.Socket;
import redis.clients.jedis.ConnectionFactory;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.JedisClientConfig;
import redis.clients.jedis.RedisClient;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.providers.PooledConnectionProvider;

/** Counts the constructing thread's round trips to Redis: each socket read that follows a write is one. */
final class RoundTripCounter {
    private final Thread countedThread = Thread.currentThread();
    private final int port;
    private boolean lastCallWasWrite;
    private int roundTripCount;

    RoundTripCounter(int port) {
        this.port = port;
    }

    RedisClient createJedis() {
        JedisClientConfig config =
                DefaultJedisClientConfig.builder().serverDefaultProtocol().build();
        return RedisClient.builder()
                .clientConfig(config)
                .connectionProvider(new PooledConnectionProvider(new ConnectionFactory(this::connect, config)))
                .build();
    }

    int countRoundTrips(Runnable call) {
        roundTripCount = 0;
        call.run();
        return roundTripCount;
    }

    private void recordSocketCall(boolean writing) {
        if (Thread.currentThread() == countedThread) {
            roundTripCount += lastCallWasWrite && !writing ? 1 : 0;
            lastCallWasWrite = writing;
        }
    }

    private Socket connect() {
        try {
            return new CountingSocket();
        } catch (IOException e) {
            throw new JedisConnectionException(e);
        }
    }

    private final class CountingSocket extends Socket {
        CountingSocket() throws IOException {
            super("127.0.0.1", port);
            setTcpNoDelay(true);
        }

        @Override
        public InputStream getInputStream() throws IOException {
            return new FilterInputStream(super.getInputStream()) {
                @Override
                public int read(byte[] bytes, int offset, int length) throws IOException {
                    recordSocketCall(false);
                    return in.read(bytes, offset, length);
                }
            };
        }

        @Override
        public OutputStream getOutputStream() throws IOException {
            return new FilterOutputStream(super.getOutputStream()) {
                @Override
                public void write(byte[] bytes, int offset, int length) throws IOException {
                    recordSocketCall(true);
                    out.write(bytes, offset, length);
                }
            };
        }
    }
}
