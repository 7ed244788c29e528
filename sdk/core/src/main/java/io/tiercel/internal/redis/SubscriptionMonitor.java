package io.tiercel.internal.redis;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.tiercel.internal.concurrent.Clock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one server's bus subscription open. An unresponsive subscription is not closed immediately, because Redis may
 * only be paused, in which case no message is lost. It is replaced when a new connection works while its own PING is
 * still unanswered.
 */
final class SubscriptionMonitor {

    /** How long the active subscription may still reply after its replacement has been opened. */
    private static final long GRACE_PERIOD_NANOS = MILLISECONDS.toNanos(400);

    private final Clock clock;
    private final Supplier<Subscription> subscriptionFactory;
    private volatile @Nullable Subscription active;
    private @Nullable Subscription replacement;

    SubscriptionMonitor(Clock clock, Supplier<Subscription> subscriptionFactory) {
        this.clock = clock;
        this.subscriptionFactory = subscriptionFactory;
    }

    @Nullable
    Subscription getActive() {
        return active;
    }

    /** Pings the active subscription and replaces it if necessary. Throws if a replacement cannot connect. */
    void runMaintenance() {
        Subscription current = active;
        if (current != null && current.checkResponsive(clock.now())) {
            discardReplacement();
            return;
        }
        if (replacement == null || replacement.closed) {
            discardReplacement();
            replacement = subscriptionFactory.get();
        }
        if (current == null || current.closed || clock.now() - replacement.subscribedAt > GRACE_PERIOD_NANOS) {
            active = replacement;
            replacement = null;
            closeIfPresent(current);
        }
    }

    private void discardReplacement() {
        closeIfPresent(replacement);
        replacement = null;
    }

    private static void closeIfPresent(@Nullable Subscription subscription) {
        if (subscription != null) {
            subscription.close();
        }
    }

    void close() {
        discardReplacement();
        closeIfPresent(active);
    }
}
