package io.tiercel.contract;

import static io.tiercel.TestSupport.awaitHealthy;

import io.tiercel.CacheClient;
import io.tiercel.ClientExtension;
import io.tiercel.RedisNamespace;
import io.tiercel.contract.ContractCase.Topology;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The two clients of a case.
 *
 * @param namespace their keys in Redis; null without Redis
 */
record Deployment(List<CacheClient> clients, @Nullable RedisNamespace namespace) {
    static Deployment create(Topology topology, ClientExtension clientExtension) {
        if (topology == Topology.NO_REDIS) {
            Supplier<CacheClient> clientFactory =
                    () -> clientExtension.buildClient(CacheClient.builder().secondDelete(Duration.ZERO));
            return new Deployment(List.of(clientFactory.get(), clientFactory.get()), null);
        }
        RedisNamespace namespace =
                new RedisNamespace(RedisNamespace.Topology.valueOf(topology.name()), clientExtension);
        return new Deployment(
                List.of(awaitHealthy(namespace.createClient()), awaitHealthy(namespace.createClient())), namespace);
    }
}
