package io.tiercel.reading;

import static io.tiercel.TestSupport.newPoller;
import static io.tiercel.TestSupport.waitUntil;
import static io.tiercel.TestThreads.awaitResult;
import static org.assertj.core.api.Assertions.assertThat;

import io.tiercel.TestThreads;
import io.tiercel.api.Cache;
import io.tiercel.testkit.ChildJvm;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ProcessesTest extends ReadingTestBase {
    private final List<ChildJvm> children = new ArrayList<>();

    private ChildJvm startChildJvm(String... options) {
        children.add(ChildJvm.start(
                List.of(options), BlockedLoaderProcess.class, redis.server().uri()));
        return children.getLast();
    }

    @AfterEach
    void killChildren() {
        children.forEach(ChildJvm::kill);
    }

    @Test
    void fourJvmsOfFiftyThreadsMakeOneLoad() {
        List<ChildJvm> jvms = List.of(startChildJvm(), startChildJvm(), startChildJvm(), startChildJvm());
        List<ChildJvm> loading = jvms.stream()
                .filter(jvm -> jvm.awaitLine("state: ").endsWith("loading"))
                .toList();
        assertThat(loading).hasSize(1);

        loading.get(0).send("A");

        assertThat(jvms.stream().map(jvm -> jvm.awaitLine("read ")))
                .containsExactlyInAnyOrder(
                        "read [row A] with loads: 1",
                        "read [row A] with loads: 0",
                        "read [row A] with loads: 0",
                        "read [row A] with loads: 0");
    }

    @Test
    void aKilledLeaseHolderIsReplacedWithinSeconds() throws Exception {
        table.rows.put(1L, "Ada");
        ChildJvm holder = startChildJvm();
        holder.awaitLine("loading");
        waitUntil(() -> findLoadLockKeys().size() == 1);
        Cache<Long, String> cache = createCache();
        Future<String> read = TestThreads.startTask(() -> cache.get(1L));
        waitUntil(() -> cache.stats().lockWaits() == 1);

        holder.kill();

        newPoller().atMost(Duration.ofSeconds(10)).until(read::isDone);
        assertThat(awaitResult(read)).isEqualTo("Ada");
    }

    /** A missing directory fails at the same step as a noexec mount, which only root could create. */
    @Test
    void aFailureToLoadZstdIsReportedAtBuild(@TempDir Path directory) {
        ChildJvm node = startChildJvm("-DZstdTempFolder=" + directory.resolve("missing"));

        assertThat(node.awaitLine("CacheException")).contains("zstd", "noexec", "-DZstdTempFolder");
        assertThat(node.awaitLine("CacheClientBuilder.build")).isNotEmpty();
    }
}
