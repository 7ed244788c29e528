package io.tiercel.testkit;

import java.time.Duration;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import redis.clients.jedis.exceptions.JedisException;

/** Bounded waits that throw only unchecked exceptions. */
final class Waits {
    /** Long enough for a machine under heavy load; a healthy wait ends far sooner. */
    static final Duration LIMIT = Duration.ofSeconds(60);

    private Waits() {}

    static void until(String expectation, BooleanSupplier condition) {
        value(expectation, () -> condition.getAsBoolean() ? Optional.of(true) : Optional.empty());
    }

    /** Polls until there is a value. A Redis error counts as "not yet", since servers come and go meanwhile. */
    static <T> T value(String expectation, Supplier<Optional<T>> source) {
        long deadline = System.nanoTime() + LIMIT.toNanos();
        JedisException lastError = null;
        while (deadline - System.nanoTime() > 0) {
            try {
                Optional<T> value = source.get();
                if (value.isPresent()) {
                    return value.get();
                }
            } catch (JedisException e) {
                lastError = e;
            }
            try {
                Thread.sleep(25);
            } catch (InterruptedException e) {
                throw interrupted(e);
            }
        }
        throw new IllegalStateException("waited " + LIMIT.toSeconds() + " s in vain for " + expectation, lastError);
    }

    static IllegalStateException interrupted(InterruptedException cause) {
        Thread.currentThread().interrupt();
        return new IllegalStateException("interrupted while waiting", cause);
    }

    static Thread startDaemon(String name, Runnable task) {
        Thread thread = new Thread(task, "testkit-" + name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }
}
