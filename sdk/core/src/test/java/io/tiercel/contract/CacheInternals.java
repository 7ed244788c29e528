package io.tiercel.contract;

import io.tiercel.CacheClient;
import io.tiercel.api.Cache;
import java.lang.reflect.Field;
import java.util.Map;

/** The contract test's only access to private state. A renamed field fails with its name, and is updated here. */
final class CacheInternals {
    private CacheInternals() {}

    /** Returns the number of keys with a registered in-flight load. */
    static int countInFlightLoads(Cache<?, ?> cache) {
        return ((Map<?, ?>) readField(cache, "resolver.singleFlight.loads")).size();
    }

    /** A load takes one permit of the client and one of the cache. Returns the larger of the two counts in use. */
    static int countPermitsInUse(CacheClient client, Cache<?, ?> cache) {
        return Math.max(
                countAcquiredPermits(
                        client, "runtime.runningLoads.maxConcurrent", "runtime.runningLoads.permits.availablePermits"),
                countAcquiredPermits(
                        cache,
                        "resolver.singleFlight.limiter.limits.concurrent",
                        "resolver.singleFlight.limiter.permits.availableInQueue"));
    }

    static int countLeaseSlotsInUse(CacheClient client) {
        return Integer.MAX_VALUE - (int) readField(client, "runtime.runningLoads.leaseSlots.availablePermits");
    }

    private static int countAcquiredPermits(Object root, String limitPath, String availablePath) {
        return (int) readField(root, limitPath) - (int) readField(root, availablePath);
    }

    /** Follows {@code path}, a dot-separated list of field names, from {@code root}. */
    private static Object readField(Object root, String path) {
        Object value = root;
        for (String fieldName : path.split("\\.", -1)) {
            try {
                Field field = value.getClass().getDeclaredField(fieldName);
                field.setAccessible(true);
                value = field.get(value);
            } catch (ReflectiveOperationException e) {
                throw new LinkageError(
                        "cannot read " + fieldName + " of " + value.getClass().getName() + " in path " + path, e);
            }
        }
        return value;
    }
}
