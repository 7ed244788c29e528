package io.tiercel.testkit;

import java.util.List;
import redis.clients.jedis.UnifiedJedis;

/**
 * A private Redis of any topology, so that one test can run against all of them. A wait that does not end within a
 * minute throws {@link IllegalStateException}.
 */
public interface RedisDeployment extends AutoCloseable {
    /** The address in the form that {@code CacheClient} takes, without a password. */
    String uri();

    /** A thread-safe client that is shared by all callers and closed with the deployment. */
    UnifiedJedis jedis();

    /** The running servers that take writes now. */
    List<RedisServer> primaries();

    /** Deletes every key. */
    default void flush() {
        primaries().forEach(RedisServer::flush);
    }

    /** Kills the first of {@link #primaries()} with SIGKILL and returns it, without waiting for a successor. */
    default RedisServer killPrimary() {
        RedisServer primary = primaries().stream()
                .findFirst()
                .orElseThrow(() -> new IllegalStateException("no primary is running: call recover() first"));
        primary.kill();
        return primary;
    }

    /**
     * Returns the deployment to full health, ready for the next fault. Where a killed primary has a replica, this
     * waits for its promotion. Then it restarts every killed server.
     */
    void recover();

    /** Kills every server and deletes its files. Further calls do nothing. */
    @Override
    void close();
}
