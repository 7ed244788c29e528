package io.tiercel.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.ConnectException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class ChildJvmTest {
    @Test
    void exchangesLinesAndReportsAnEarlyEnd() {
        try (ChildJvm child = ChildJvm.start(Echo.class, "two words")) {
            assertThatThrownBy(() -> child.awaitLine("never", Duration.ofMillis(10)))
                    .hasMessageContaining("did not print \"never\" within 10 ms");
            child.send("订单");
            assertThat(child.awaitLine("two words")).isEqualTo("two words: 订单");

            assertThat(child.awaitExit()).isEqualTo(3);
            assertThatThrownBy(() -> child.awaitLine("more")).hasMessageContainingAll("status 3", "two words: 订单");
        }
    }

    @Test
    void killEndsAFrozenChild() {
        try (ChildJvm child = ChildJvm.start(Echo.class, "unused")) {
            child.freeze();
            child.kill();
            assertThat(child.awaitExit()).isEqualTo(128 + 9);
        }
    }

    @Test
    void noServerOrFileOutlivesAKilledJvm() {
        try (ChildJvm child = ChildJvm.start(LeavesAFrozenServer.class)) {
            long pid = Long.parseLong(child.awaitLine("pid=").substring(4));
            int port = Integer.parseInt(child.awaitLine("port=").substring(5));
            Path files = Path.of(child.awaitLine("files=").substring(6));
            assertThat(files).isNotEmptyDirectory();

            // Not child.kill(), which would end the server by itself.
            ProcessHandle.of(pid).orElseThrow().destroyForcibly();

            await().atMost(Waits.LIMIT).until(() -> Files.notExists(files));
            await().atMost(Waits.LIMIT)
                    .untilAsserted(() ->
                            assertThatThrownBy(() -> new Wire(port).close()).isInstanceOf(ConnectException.class));
        }
    }

    @Test
    void aWrongBinaryIsAFailureThatNamesTheVariable() {
        ProcessBuilder command = ChildJvm.command(List.of(), LeavesAFrozenServer.class);
        command.environment().put("TIERCEL_REDIS_SERVER", "no-such-redis");
        ChildProcess child = ChildProcess.start("child", command);

        assertThat(child.awaitLine("IllegalStateException", Waits.LIMIT))
                .contains("TIERCEL_REDIS_SERVER is \"no-such-redis\"");
        assertThat(child.awaitExit(Waits.LIMIT)).isEqualTo(1);
    }

    static class Echo {
        public static void main(String[] args) throws IOException {
            System.out.println(args[0] + ": " + new BufferedReader(new InputStreamReader(System.in, UTF_8)).readLine());
            System.exit(3);
        }
    }

    static class LeavesAFrozenServer {
        public static void main(String[] args) throws InterruptedException {
            RedisServer redis = RedisServer.start();
            redis.freeze();
            System.out.println("pid=" + ProcessHandle.current().pid());
            System.out.println("port=" + redis.port());
            System.out.println("files=" + Scratch.ROOT);
            Thread.currentThread().join();
        }
    }
}
