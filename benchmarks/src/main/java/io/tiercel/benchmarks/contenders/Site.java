package io.tiercel.benchmarks.contenders;

import io.tiercel.benchmarks.harness.Crowd;
import io.tiercel.benchmarks.harness.Resources;
import io.tiercel.testkit.FaultProxy;
import io.tiercel.testkit.RedisServer;
import java.time.Duration;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import redis.clients.jedis.Jedis;

/** One contender's own Redis, with the nodes and proxies that are started on it. */
public final class Site implements AutoCloseable {
    private final Resources resources = new Resources();
    private final RedisServer redis = resources.add(RedisServer.start());
    private final Jedis admin = resources.add(redis.connect());
    private final Contender contender;

    public Site(Contender contender) {
        this.contender = contender;
    }

    /** A site for each contender, open until the resources close. */
    public static Function<Contender, Site> each(Resources resources) {
        Map<Contender, Site> sites = new EnumMap<>(Contender.class);
        return contender -> sites.computeIfAbsent(contender, _ -> resources.add(new Site(contender)));
    }

    public RedisServer redis() {
        return redis;
    }

    public FaultProxy proxy() {
        return resources.add(FaultProxy.to(redis));
    }

    public Node node() {
        return resources.add(contender.connect(redis.port()));
    }

    public Node node(FaultProxy behind) {
        return resources.add(contender.connect(behind.port()));
    }

    /** Starts this many nodes, and opens the cache on each. */
    public List<Store> stores(int nodes, Setup setup) {
        return Stream.generate(() -> node().open(setup)).limit(nodes).toList();
    }

    /** A number from Redis's {@code INFO}, such as {@code used_memory}. */
    public long info(String field) {
        Matcher line = Pattern.compile("(?m)^" + field + ":(\\d+)").matcher(admin.info());
        if (!line.find()) {
            throw new IllegalStateException("INFO has no " + field);
        }
        return Long.parseLong(line.group(1));
    }

    /** Redis's memory, without its clients' buffers. */
    public long dataBytes() {
        return info("used_memory") - info("mem_clients_normal");
    }

    /** The commands that Redis has run, those inside scripts included. */
    public long commands() {
        return info("total_commands_processed");
    }

    /** Waits, for ten seconds at most, until the nodes have done the work that they put off. */
    public void awaitQuiet() {
        long before = commands();
        for (int checks = 0; checks < 100; checks++) {
            Crowd.pause(Duration.ofMillis(100));
            long now = commands();
            if (now - before < 50) {
                return;
            }
            before = now;
        }
    }

    @Override
    public void close() {
        resources.close();
    }
}
