package io.tiercel.examples.patterns;

import io.tiercel.CacheClient;
import io.tiercel.api.Cache;
import io.tiercel.examples.Deployment;
import io.tiercel.examples.Example;
import io.tiercel.examples.Report;
import java.time.Duration;
import java.util.List;
import java.util.UUID;

/** Sessions have no database behind them: Redis holds them, and each node keeps its own in memory. */
public final class SessionsExample implements Example {
    private static final Duration IDLE_TIMEOUT = Duration.ofSeconds(3);

    record Session(String user, List<String> roles) {}

    @Override
    public String name() {
        return "sessions";
    }

    @Override
    public String summary() {
        return "Login sessions: kept alive by use, ended by idleness or by a logout on any node";
    }

    private static Cache<UUID, Session> sessions(CacheClient client) {
        return client.cache("web:session", UUID.class, Session.class)
                .ttl(IDLE_TIMEOUT)
                .sliding(Duration.ofHours(12))
                .build();
    }

    @Override
    public void run(Report report) throws Exception {
        try (Deployment deployment = new Deployment()) {
            List<Cache<UUID, Session>> nodes = deployment.nodes(2, SessionsExample::sessions);
            Cache<UUID, Session> a = nodes.get(0);
            Cache<UUID, Session> b = nodes.get(1);
            UUID active = UUID.randomUUID();
            UUID idle = UUID.randomUUID();

            report.section("Two users log in on node A, with an idle timeout of 3 s. One keeps clicking for 4 s");
            a.put(idle, new Session("idle", List.of("reader")));
            a.put(active, new Session("active", List.of("reader", "editor")));
            int served = 0;
            for (int click = 0; click < 200; click++) {
                served += a.getIfPresent(active) == null ? 0 : 1;
                Thread.sleep(20);
            }
            report.check(
                    served == 200,
                    served + " of 200 clicks found the session, " + a.stats().l1Hits() + " of them in memory");
            report.check(b.getIfPresent(active) != null, "node B finds it too: those reads kept it alive in Redis");
            report.check(b.getIfPresent(idle) == null, "the idle session has ended");

            report.section("The active user logs out on node B");
            b.remove(active);
            report.check(Report.eventually(() -> a.getIfPresent(active) == null), "node A drops its copy");
        }
    }
}
