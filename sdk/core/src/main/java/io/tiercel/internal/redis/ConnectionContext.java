package io.tiercel.internal.redis;

import io.tiercel.internal.concurrent.Scheduler;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.Executor;
import redis.clients.jedis.HostAndPort;

/**
 * The dependencies that all connections of a client share.
 *
 * @param namespace the prefix of Tiercel's internal keys and channels
 * @param nodeId this client's id in bus messages
 * @param ioExecutor runs the round trips that cannot run on the calling thread
 * @param identities the server that was last connected to at each address
 */
record ConnectionContext(
        Topology topology,
        String namespace,
        String nodeId,
        Duration timeout,
        Scheduler scheduler,
        Executor ioExecutor,
        Map<HostAndPort, ServerIdentity> identities) {

    boolean isCluster() {
        return topology.getKind() == RedisUri.Kind.CLUSTER;
    }
}
