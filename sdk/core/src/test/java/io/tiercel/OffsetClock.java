package io.tiercel;

import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;

/** A time source that returns {@link System#nanoTime()} plus an offset that the test advances. */
public final class OffsetClock {
    private final AtomicLong offsetNanos = new AtomicLong();

    public CacheClientBuilder install(CacheClientBuilder builder) {
        return ClientExtension.withTimeSource(builder, () -> System.nanoTime() + offsetNanos.get());
    }

    public void advance(Duration duration) {
        offsetNanos.addAndGet(duration.toNanos());
    }
}
