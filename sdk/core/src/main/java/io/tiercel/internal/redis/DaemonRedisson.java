package io.tiercel.internal.redis;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.netty.util.HashedWheelTimer;
import io.tiercel.internal.concurrent.Scheduler;
import java.lang.reflect.Field;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;
import org.redisson.connection.ServiceManager;

/** Creates a Redisson client whose threads are all daemons, so that it does not keep the JVM alive. */
final class DaemonRedisson {
    private static final long TIMER_TICK_MILLIS = 100;

    private DaemonRedisson() {}

    static RedissonClient create(Config config, Scheduler scheduler) {
        config.setNettyExecutor(scheduler.newThreadExecutor("redisson-netty"))
                .setExecutor(scheduler.newQueuedPool("redisson", 1, Integer.MAX_VALUE))
                .setLazyInitialization(true);
        Redisson redisson = (Redisson) Redisson.create(config);
        try {
            replaceTimer(redisson.getServiceManager(), scheduler);
            redisson.getCommandExecutor().getConnectionManager().getEntrySet(); // This connects.
            return redisson;
        } catch (RuntimeException | Error e) {
            redisson.shutdown(0, 2, SECONDS);
            throw e;
        }
    }

    /** Redisson has no setting for its timer's thread. That starts with the first timeout, and so has not yet. */
    private static void replaceTimer(ServiceManager services, Scheduler scheduler) {
        try {
            Field timer = ServiceManager.class.getDeclaredField("timer");
            timer.setAccessible(true);
            services.getTimer().stop();
            timer.set(
                    services,
                    new HashedWheelTimer(
                            scheduler.newThreadFactory("redisson-timer"),
                            TIMER_TICK_MILLIS,
                            MILLISECONDS,
                            1024,
                            false));
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("this Redisson has no field ServiceManager.timer", e);
        }
    }
}
