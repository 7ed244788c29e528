package io.tiercel.isolation;

import static io.tiercel.TestSupport.createIdRange;
import static io.tiercel.TestSupport.waitUntil;
import static io.tiercel.TestThreads.awaitResult;
import static io.tiercel.TestThreads.awaitResults;
import static io.tiercel.TestThreads.startTask;
import static io.tiercel.TestThreads.startWaitingCallers;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.tiercel.CacheClient;
import io.tiercel.FakeDatabase;
import io.tiercel.FakeTable;
import io.tiercel.OffsetClock;
import io.tiercel.PausePoint;
import io.tiercel.RedisTestBase;
import io.tiercel.api.Cache;
import io.tiercel.api.CacheBuilder;
import io.tiercel.api.CacheException;
import io.tiercel.testkit.ChildJvm;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.function.Function;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

class LifeCycleTest extends RedisTestBase {
    @Test
    void theJvmEndsWhenMainReturnsAndItsShutdownHookDrainsTheQueue() {
        try (ChildJvm node = ChildJvm.start(ReturningMain.class, redis.server().uri())) {
            assertThat(node.awaitLine("rows: ")).isEqualTo("rows: {2=queued}");
            assertThat(node.awaitExit()).isZero();
        }
    }

    static final class ReturningMain {
        public static void main(String[] args) {
            CacheClient client = CacheClient.builder()
                    .redis(args[0])
                    .redisTimeout(Duration.ofSeconds(10))
                    .build();
            FakeDatabase database = new FakeDatabase(new FakeTable());
            Runtime.getRuntime().addShutdownHook(new Thread(() -> {
                client.close();
                System.out.println("rows: " + database.rows);
            }));
            Cache<Long, String> cache = database.newWriteBehindBuilder(client).build();
            cache.get(1L, _ -> {
                Thread.sleep(400);
                return "slow";
            });
            client.lock("report").call(Duration.ofSeconds(10), () -> cache.put(2L, "queued"));
        }
    }

    @Test
    void closeEndsEveryWait() throws Exception {
        CacheClient client =
                clients.createClient(redis.server().uri(), builder -> builder.loadWait(Duration.ofHours(1)));
        Cache<Long, String> cache =
                table.newCacheBuilder(client).maxConcurrentLoads(1).build();
        Cache<Long, String> otherNode = createCache();
        PausePoint remoteLoad = table.pauseNextLoad();
        Future<String> remoteLeader = startTask(() -> otherNode.get(3L));
        remoteLoad.awaitPaused();
        PausePoint localLoad = table.pauseNextLoad();
        Future<Throwable> localLeader = startTask(() -> catchThrowable(() -> cache.get(1L)));
        localLoad.awaitPaused();
        try (var _ = createClient().lock("report").acquire(Duration.ofSeconds(30))) {
            List<Future<Throwable>> waiters = Stream.<ThrowingCallable>of(
                            () -> cache.get(1L),
                            () -> cache.get(2L),
                            () -> cache.get(3L),
                            () -> client.lock("report").acquire(Duration.ofHours(1)))
                    .flatMap(call -> startWaitingCallers(1, () -> catchThrowable(call)).stream())
                    .toList();

            client.close();

            assertThat(awaitResults(waiters))
                    .allSatisfy(failure -> assertThat(failure).hasMessageContaining("closed"));
        }
        remoteLoad.resume();
        localLoad.resume();
        assertThat(awaitResult(remoteLeader)).isNull();
        awaitResult(localLeader);
    }

    @Test
    void allQueuesShareOneDeadlineAtClose() throws Exception {
        OffsetClock clock = new OffsetClock();
        CacheClient client = clients.createClient(redis.server().uri(), clock::install);
        for (int index = 0; index < 20; index++) {
            client.cache("test:queue" + index, Long.class, String.class)
                    .ttl(Duration.ofHours(1))
                    .loader(table::load)
                    .writeBehind((_, _) -> {
                        throw new SQLException("connection refused", "08001");
                    })
                    .build()
                    .put(1L, "queued");
        }
        Future<Boolean> closing = startWaitingCallers(1, () -> {
                    client.close();
                    return true;
                })
                .getFirst();

        clock.advance(Duration.ofSeconds(10));

        // With a deadline for each queue, the wait for this result would time out.
        assertThat(awaitResult(closing)).isTrue();
    }

    @Test
    void aClosedClientRetainsNoClassOfTheApplication() {
        // The JDK itself keeps a soft reference to the last record class whose equals() it has linked.
        try (ChildJvm container = ChildJvm.start(
                List.of("-XX:SoftRefLRUPolicyMSPerMB=0"),
                Container.class,
                redis.server().uri())) {
            assertThat(container.awaitLine("unloaded")).isEqualTo("unloaded; the closed client is healthy: false");
        }
    }

    static final class Container {
        public static void main(String[] args) throws Exception {
            CacheClient client = CacheClient.builder()
                    .redis(args[0])
                    .redisTimeout(Duration.ofSeconds(10))
                    .build();
            WeakReference<ClassLoader> applicationLoader = runApplication(client);

            client.close();

            waitUntil(() -> {
                System.gc();
                return applicationLoader.get() == null;
            });
            System.out.println(
                    "unloaded; the closed client is healthy: " + client.health().healthy());
        }
    }

    @SuppressWarnings("unchecked")
    private static WeakReference<ClassLoader> runApplication(CacheClient client) throws Exception {
        ClassLoader loader = new ClassLoader(LifeCycleTest.class.getClassLoader()) {
            @Override
            protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
                if (!name.contains("RedeployedApplication") || findLoadedClass(name) != null) {
                    return super.loadClass(name, resolve);
                }
                try (InputStream input = getResourceAsStream(name.replace('.', '/') + ".class")) {
                    byte[] bytes = input.readAllBytes();
                    return defineClass(name, bytes, 0, bytes.length);
                } catch (IOException e) {
                    throw new ClassNotFoundException(name, e);
                }
            }
        };
        // As in a servlet container, the application's threads have its class loader as their context class loader.
        awaitResult(startTask(() -> {
            Thread.currentThread().setContextClassLoader(loader);
            Object application = loader.loadClass(RedeployedApplication.class.getName())
                    .getConstructor()
                    .newInstance();
            assertThat(application.getClass().getClassLoader()).isSameAs(loader);
            assertThat(((Function<CacheClient, String>) application).apply(client))
                    .isEqualTo("Order[id=1, status=OPEN]");
            return true;
        }));
        return new WeakReference<>(loader);
    }

    @Test
    void deniedNativeAccessIsAnErrorThatNamesTheFlag() {
        String classPath = System.getProperty("java.class.path");
        assertThat(runJava(
                        "--illegal-native-access=deny",
                        "-cp",
                        classPath,
                        CompressingMain.class.getName(),
                        redis.server().uri()))
                .contains(CacheException.class.getName(), "--enable-native-access=ALL-UNNAMED");
    }

    private static String runJava(String... arguments) {
        List<String> command =
                new ArrayList<>(List.of(ProcessHandle.current().info().command().orElseThrow()));
        command.addAll(List.of(arguments));
        try {
            Process process =
                    new ProcessBuilder(command).redirectErrorStream(true).start();
            return new String(process.getInputStream().readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static final class CompressingMain {
        public static void main(String[] args) {
            try (CacheClient client = CacheClient.builder().redis(args[0]).build()) {
                new FakeTable().newCacheBuilder(client).build().put(1L, "x".repeat(20_000));
            }
        }
    }

    @Test
    void idleCachesOfEveryKindHaveNoThreadOfTheirOwn() {
        CacheClient client = createClient();
        createCachesOfEachKind(client, 0, 1);
        int threadCount = ManagementFactory.getThreadMXBean().getThreadCount();

        createCachesOfEachKind(client, 1, 100);

        waitUntil(() -> ManagementFactory.getThreadMXBean().getThreadCount() < threadCount + 20);
    }

    private void createCachesOfEachKind(CacheClient client, int firstIndex, int count) {
        for (long index : createIdRange(firstIndex, count)) {
            Function<String, CacheBuilder<Long, String>> newBuilder =
                    kind -> client.cache("test:" + kind + index, Long.class, String.class)
                            .ttl(Duration.ofHours(1))
                            .loader(table::load);
            newBuilder.apply("queued").writeBehind(new FakeDatabase(table)).build();
            newBuilder
                    .apply("filtered")
                    .bloomFilter(100, 0.01, () -> Stream.of(1L))
                    .build();
            newBuilder
                    .apply("pinned")
                    .pinned(Duration.ofMinutes(1), () -> List.of(1L))
                    .build();
        }
    }
}
