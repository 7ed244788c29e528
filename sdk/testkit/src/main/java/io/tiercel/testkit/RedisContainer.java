package io.tiercel.testkit;

import com.github.dockerjava.api.DockerClient;
import java.util.List;
import java.util.stream.Stream;
import org.testcontainers.DockerClientFactory;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.containers.wait.strategy.Wait;

/** Redis in Docker. This is the only class that needs Testcontainers, an optional dependency. */
final class RedisContainer implements ServerControl {
    private final GenericContainer<?> container = new GenericContainer<>("redis:8-alpine");
    private int starts;

    RedisContainer(int port, List<String> arguments) {
        if (!DockerClientFactory.instance().isDockerAvailable()) {
            throw new IllegalStateException(RedisLauncher.NO_BINARY + ", or start Docker");
        }
        // A fixed binding, because Docker picks another port each time a container starts.
        container.setPortBindings(List.of(Loopback.HOST + ":" + port + ":6379"));
        container.setCommand(
                Stream.concat(Stream.of("redis-server"), arguments.stream()).toArray(String[]::new));
        container.setWaitStrategy(Wait.forLogMessage(".*" + RedisLauncher.READY + ".*", 1));
    }

    @Override
    public void start() {
        if (starts == 0) {
            container.start();
        } else {
            docker().startContainerCmd(container.getContainerId()).exec();
            Waits.until("Redis to restart in its container", () -> timesReady() > starts);
        }
        starts++;
    }

    private long timesReady() {
        return container
                .getLogs()
                .lines()
                .filter(line -> line.contains(RedisLauncher.READY))
                .count();
    }

    @Override
    public void kill() {
        if (isRunning()) {
            docker().killContainerCmd(container.getContainerId()).exec();
            Waits.until("the Redis container to stop", () -> !isRunning());
        }
    }

    @Override
    public void freeze() {
        docker().pauseContainerCmd(container.getContainerId()).exec();
    }

    @Override
    public void thaw() {
        docker().unpauseContainerCmd(container.getContainerId()).exec();
    }

    @Override
    public boolean isRunning() {
        return container.isRunning();
    }

    @Override
    public void discard() {
        container.stop();
    }

    private DockerClient docker() {
        return container.getDockerClient();
    }
}
