package io.tiercel.internal.counter;

import io.tiercel.api.Counter;
import io.tiercel.internal.model.Checks;
import java.time.Duration;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Checks and holds the options of a counter. */
public final class CounterBuilder implements Counter.Builder {
    private final Checks checks;
    private final Function<Duration, Counter> factory;
    private @Nullable Duration window;

    /** {@code factory} takes the window. */
    public CounterBuilder(Checks checks, Function<Duration, Counter> factory) {
        this.checks = checks;
        this.factory = factory;
    }

    @Override
    public Counter.Builder window(Duration window) {
        this.window = checks.requirePositive("window", window);
        return this;
    }

    @Override
    public Counter build() {
        if (window == null) {
            throw checks.rejectArgument("window is not set; give it window(...)");
        }
        return factory.apply(window);
    }
}
