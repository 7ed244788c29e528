package io.tiercel.internal.client;

import io.micrometer.core.instrument.MeterRegistry;
import io.tiercel.api.Alert;
import io.tiercel.internal.model.MemoryLimits;
import io.tiercel.internal.model.RedisKeys;
import java.time.Duration;
import java.util.function.Consumer;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.redisson.api.RedissonClient;
import tools.jackson.databind.ObjectMapper;

/** What a client's builder has collected. A client reads it only while it starts. */
public final class ClientOptions {
    public String name = "tiercel";
    public RedisKeys keys = RedisKeys.withPrefix("");
    public Duration redisTimeout = Duration.ofMillis(400);
    public Duration secondDelete = Duration.ofMillis(500);
    public int maxPendingInvalidations = 100_000;
    public int maxConcurrentLoads = 64;
    public long maxLocalBytes = MemoryLimits.DEFAULT_L1_BYTES;
    public Duration loadWait = Duration.ofSeconds(5);
    public String outboxTable = "tiercel_outbox";
    public @Nullable DataSource outboxDatabase;
    public @Nullable RedissonClient redisson;
    public @Nullable ObjectMapper objectMapper;
    public @Nullable MeterRegistry meterRegistry;
    public @Nullable Duration monitorPeriod;
    public @Nullable Consumer<? super Alert> alertListener;
}
