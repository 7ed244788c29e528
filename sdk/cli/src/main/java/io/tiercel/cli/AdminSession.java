package io.tiercel.cli;

import io.tiercel.internal.admin.CacheAdmin;
import io.tiercel.internal.admin.CacheAdmin.CacheInfo;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The node connections of one command: a {@link CacheAdmin} for each prefix among its keys, because each prefix has its
 * own bus. Unlike plain connections, these need the permission to subscribe.
 */
final class AdminSession implements AutoCloseable {
    private final ConnectionSettings settings;
    private final Map<KeySpace, CacheAdmin> adminsByKeySpace = new HashMap<>();

    AdminSession(ConnectionSettings settings) {
        this.settings = settings;
    }

    /** Connects on the first call for {@code keys}. The session closes the result. */
    CacheAdmin getAdmin(KeySpace keys) {
        return adminsByKeySpace.computeIfAbsent(keys, this::connectAdmin);
    }

    private CacheAdmin connectAdmin(KeySpace keys) {
        CacheAdmin admin = settings.createAdmin(keys);
        try {
            admin.joinBus();
            return admin;
        } catch (RuntimeException e) {
            admin.close();
            throw e;
        }
    }

    /** Returns the record of {@code entryKey}'s cache in Redis, with its versions sorted newest first. */
    CacheInfo readCacheInfo(EntryKey entryKey) {
        CacheInfo info = getAdmin(entryKey.keys()).readCacheInfo(entryKey.cache());
        List<Integer> versions =
                info.versions().stream().sorted(Comparator.reverseOrder()).toList();
        return new CacheInfo(versions, info.hasRedisOnlyValues(), info.hasDigestIds());
    }

    @Override
    public void close() {
        adminsByKeySpace.values().forEach(CacheAdmin::close);
    }
}
