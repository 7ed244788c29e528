package io.tiercel.examples.patterns;

import io.tiercel.CacheClient;
import io.tiercel.api.Counter;
import io.tiercel.examples.Deployment;
import io.tiercel.examples.Example;
import io.tiercel.examples.Report;
import java.time.Duration;
import java.util.List;

/** Every node admits requests against one quota for each customer. */
public final class QuotaExample implements Example {
    private static final long REQUESTS_PER_HOUR = 25;

    @Override
    public String name() {
        return "quota";
    }

    @Override
    public String summary() {
        return "An hourly quota for each customer, enforced exactly across nodes";
    }

    private static Counter createQuota(CacheClient client) {
        return client.counter("api:quota").window(Duration.ofHours(1)).build();
    }

    @Override
    public void run(Report report) throws Exception {
        try (Deployment deployment = new Deployment()) {
            List<Counter> nodes = deployment.nodes(3, QuotaExample::createQuota);
            Counter nodeA = nodes.get(0);
            Counter nodeB = nodes.get(1);

            report.section("Ada sends 20 requests to each of 3 nodes at once, with a quota of " + REQUESTS_PER_HOUR);
            long admittedCount =
                    Deployment.atOnce(nodes, 20, quota -> quota.tryAcquire("ada", REQUESTS_PER_HOUR)).stream()
                            .filter(Counter.Acquisition::acquired)
                            .count();
            report.check(admittedCount == REQUESTS_PER_HOUR, admittedCount + " of 60 requests were admitted");
            long count = nodeA.getCount("ada");
            report.check(count == REQUESTS_PER_HOUR, "her count is " + count + ", without the refused requests");

            report.section("Ada and Grace each send one more");
            Counter.Acquisition ada = nodeA.tryAcquire("ada", REQUESTS_PER_HOUR);
            report.check(
                    !ada.acquired() && ada.remainingTime().isPositive(),
                    "Ada is refused, with Retry-After: " + ada.remainingTime().toSeconds());
            Counter.Acquisition grace = nodeA.tryAcquire("grace", REQUESTS_PER_HOUR);
            report.check(
                    grace.acquired() && grace.remainingCount() == REQUESTS_PER_HOUR - 1,
                    "Grace is admitted, and has " + grace.remainingCount() + " left");

            report.section("Node B resets Ada's quota");
            nodeB.reset("ada");
            report.check(nodeA.tryAcquire("ada", REQUESTS_PER_HOUR).acquired(), "node A admits her next request");
        }
    }
}
