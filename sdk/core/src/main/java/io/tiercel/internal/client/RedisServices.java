package io.tiercel.internal.client;

import io.tiercel.api.Alert;
import io.tiercel.internal.bloom.SharedFilterStore;
import io.tiercel.internal.concurrent.Scheduler;
import io.tiercel.internal.invalidation.BusListener;
import io.tiercel.internal.invalidation.InvalidationSender;
import io.tiercel.internal.invalidation.Invalidator;
import io.tiercel.internal.l2.LeaseRenewer;
import io.tiercel.internal.lock.LockFactory;
import io.tiercel.internal.ranking.RankingExpiry;
import io.tiercel.internal.redis.RedisOnlyData;
import io.tiercel.internal.redis.RedisRouter;
import io.tiercel.internal.redis.RedisSettings;
import io.tiercel.internal.redis.RedissonProvider;
import io.tiercel.internal.redis.Topology;
import io.tiercel.internal.tags.TagStore;
import io.tiercel.internal.tags.TagValidator;
import java.time.Duration;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The parts of a client that exist only with Redis. Building them connects to nothing. */
public final class RedisServices {
    public final RedisRouter redis;
    public final InvalidationSender sender;
    public final Invalidator invalidator;
    public final TagStore tagStore;
    final RedisOnlyData redisOnlyData;
    final RedissonProvider redisson;
    final LeaseRenewer leaseRenewer;
    final LockFactory locks;
    final RankingExpiry rankingExpiry;
    final SharedFilterStore filterStore;
    final TagValidator tagValidator;
    final BusListener busListener;

    public RedisServices(
            ClientOptions options,
            Topology topology,
            @Nullable RedisSettings settings,
            Scheduler scheduler,
            Consumer<Alert> alertSink) {
        this.redisOnlyData = new RedisOnlyData(alertSink);
        this.redis = new RedisRouter(topology, options.keys, options.redisTimeout, scheduler);
        this.redisson = new RedissonProvider(options.redisson, settings, options.redisTimeout, scheduler);
        this.sender = new InvalidationSender(redis);
        this.invalidator = new Invalidator(sender, options.maxPendingInvalidations, options.secondDelete, redis.clock);
        this.busListener = new BusListener(invalidator, sender, redisOnlyData);
        this.leaseRenewer = new LeaseRenewer(redis, redisson, invalidator.dispatcher.leaseWaiters);
        this.locks = new LockFactory(redis, redisson);
        this.rankingExpiry = new RankingExpiry(redis);
        this.filterStore = new SharedFilterStore(redis, redisson);
        this.tagStore = new TagStore(redis, sender.journal);
        this.tagValidator = new TagValidator(tagStore, invalidator.dispatcher);
        sender.addHandler(filterStore);
        sender.addHandler(tagStore);
    }

    /** Makes the first attempt to connect. It throws only if Redis refuses the settings. */
    public void connect() {
        redis.start(busListener);
    }

    public void close(Duration maxWait) {
        try {
            busListener.checkpoints.deleteCheckpoints();
            redisson.close(maxWait);
        } finally {
            redis.close();
        }
    }
}
