package io.tiercel;

import static io.tiercel.TestSupport.waitUntil;
import static org.assertj.core.api.Assertions.assertThat;

import io.tiercel.api.Cache;
import io.tiercel.testkit.ChildJvm;
import io.tiercel.testkit.FaultProxy;
import io.tiercel.testkit.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class CloseTest {
    @Test
    void closeLeavesNoThreadAndNoConnection() {
        try (RedisServer redis = RedisServer.start();
                FaultProxy proxy = FaultProxy.to(redis);
                ChildJvm application = ChildJvm.start(UsesEverything.class, proxy.uri())) {
            assertThat(application.awaitLine("threads left")).isEqualTo("threads left: []");
            waitUntil(() -> proxy.openConnections() == 0);
        }
    }

    /** Runs in a child JVM, where every new thread belongs to the client. */
    static final class UsesEverything {
        public static void main(String[] args) throws Exception {
            Set<Thread> before = Thread.getAllStackTraces().keySet();
            try (CacheClient client = CacheClient.builder()
                    .redis(args[0])
                    .redisTimeout(Duration.ofSeconds(20))
                    .monitorRedis()
                    .onAlert(alert -> {})
                    .build()) {
                Cache<Long, String> cache = new FakeTable()
                        .newCacheBuilder(client)
                        .loadTimeout(Duration.ofSeconds(20))
                        .bloomFilter(10, 0.01, () -> Stream.of(1L))
                        .pinned(Duration.ofMinutes(1), () -> List.of(1L))
                        .build();
                cache.async().get(1L).join();
                cache.refresh(1L).join();
                client.cache("user:visits", Long.class, Long.class)
                        .ttl(Duration.ofHours(1))
                        .writeBehind((values, removals) -> {})
                        .build()
                        .put(1L, 1L);
                client.lock("report").call(Duration.ofSeconds(20), () -> true);
            }
            // Netty's global executor terminates a second after its last task.
            for (Thread thread : listNewThreads(before)) {
                if (!thread.getName().startsWith("tiercel")) {
                    thread.join(5000);
                }
            }
            System.out.println("threads left: " + listNewThreads(before));
            System.in.read();
        }

        /** The threads that run virtual threads belong to the JDK. */
        private static List<Thread> listNewThreads(Set<Thread> before) {
            return Thread.getAllStackTraces().keySet().stream()
                    .filter(thread -> !before.contains(thread)
                            && !thread.getName().matches("VirtualThread-unblocker|ForkJoinPool-1-.*"))
                    .toList();
        }
    }
}
