package io.tiercel.internal.invalidation;

import io.tiercel.internal.model.InvalidationCommand;
import java.util.concurrent.atomic.LongAdder;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs and counts the clears that stand in for commands which this node could not keep. */
public final class AutomaticClears {
    private static final Logger LOG = LoggerFactory.getLogger(AutomaticClears.class);

    private final LongAdder count = new LongAdder();

    public void recordClear(String cacheName, String cause) {
        count.increment();
        String subject =
                cacheName.equals(InvalidationCommand.NO_CACHE) ? "every tagged cache" : "cache \"" + cacheName + '"';
        LOG.warn("Clearing {}: {}", subject, cause);
    }

    public long getCount() {
        return count.sum();
    }
}
