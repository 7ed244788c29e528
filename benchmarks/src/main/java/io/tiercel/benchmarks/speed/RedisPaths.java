package io.tiercel.benchmarks.speed;

import static io.tiercel.benchmarks.contenders.Contender.JETCACHE;
import static io.tiercel.benchmarks.contenders.Contender.LIBRARIES;
import static io.tiercel.benchmarks.contenders.Contender.PEERS;
import static io.tiercel.benchmarks.contenders.Contender.READERS;
import static io.tiercel.benchmarks.contenders.Contender.RECIPE;
import static io.tiercel.benchmarks.contenders.Contender.TIERCEL;
import static java.util.Objects.requireNonNull;

import io.tiercel.benchmarks.contenders.Contender;
import io.tiercel.benchmarks.contenders.Site;
import io.tiercel.benchmarks.harness.Crowd;
import io.tiercel.benchmarks.harness.Load;
import io.tiercel.benchmarks.harness.Resources;
import io.tiercel.benchmarks.harness.Run;
import io.tiercel.benchmarks.harness.Section;
import io.tiercel.benchmarks.report.Goal;
import io.tiercel.benchmarks.report.Scores;
import io.tiercel.benchmarks.report.Table;
import io.tiercel.testkit.RedisServer;
import java.time.Duration;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** The rows of the speed table that go to Redis. */
public final class RedisPaths implements Section {
    /**
     * Second deletes come 500 ms after the first. So the first half second is a burst, the next one pays for it, and
     * only a whole second after those shows the lasting rate.
     */
    private static final Duration SECOND_DELETE = Duration.ofMillis(500);

    @Override
    public String name() {
        return "redis";
    }

    @Override
    public String title() {
        return "L2 hits, misses and invalidations";
    }

    @Override
    public int seconds() {
        return 120;
    }

    @Override
    public void run(Run run) throws Exception {
        try (Resources resources = new Resources()) {
            Rig rig = new Rig(run, resources);
            RedisServer redis = resources.add(RedisServer.start());
            Map<Object, Runnable> lone = rig.calls(READERS, Calls::hit);
            lone.put(BareJedis.NAME, resources.add(new BareJedis(redis, redis.port())));

            Scores hit = rig.row("L2 hit, 1 thread", 1, 9, lone);
            run.goal(Goal.atLeast(
                    "L2 hit, 1 thread, to a bare GET and decode", hit.of(TIERCEL) / hit.of(BareJedis.NAME), 0.95, "x"));
            Scores hits = rig.row("L2 hit, 64 threads", 64, 5, rig.calls(READERS, Calls::hit));
            run.goal(Goal.atLeast("L2 hit, 64 threads, to the best peer", lead(hits, PEERS), 2, "x"));
            Scores bulk = rig.row("100 keys from L2, 1 thread", 1, 5, rig.calls(READERS, Calls::bulk));
            run.goal(Goal.atLeast("100 keys from L2, to the best library", lead(bulk, LIBRARIES), 2, "x"));
            Scores miss = rig.row("Miss, 1 thread", 1, 5, rig.calls(READERS, Calls::miss));
            run.goal(Goal.atLeast("Miss, 1 thread, to the best peer", lead(miss, PEERS), 1, "x"));
            Scores misses = rig.row("Miss, 64 threads", 64, 5, rig.calls(READERS, Calls::miss));
            run.goal(Goal.atLeast("Miss, 64 threads, to JetCache", lead(misses, JETCACHE), 2, "x"));
            run.goal(Goal.atLeast("Miss, 64 threads, to the recipe", lead(misses, List.of(RECIPE)), 8, "x"));
            run.goal(Goal.atLeast(
                    "Invalidation, 64 threads, to the best library", lead(rig.invalidations(), LIBRARIES), 2, "x"));
            Run.Trial<Contender> count = contender ->
                    new double[] {requireNonNull(rig.calls.get(contender)).takeFalseHits()};
            rig.table.rowIfAny(
                    "In all, " + Calls.FALSE_HITS,
                    run.rounds("checking", 1, READERS, count).get(0));
        }
    }

    private static double lead(Scores scores, List<Contender> others) {
        return scores.of(TIERCEL) / scores.highest(others);
    }

    private static final class Rig {
        private final Run run;
        private final Table table;
        private final Function<Contender, Site> sites;
        private final Map<Contender, Calls> calls = new EnumMap<>(Contender.class);

        Rig(Run run, Resources resources) {
            this.run = run;
            this.table = run.table("Thousands of calls a second");
            this.sites = Site.each(resources);
            Contender.ALL.forEach(contender ->
                    calls.put(contender, Calls.on(sites.apply(contender).node())));
        }

        Map<Object, Runnable> calls(List<Contender> contenders, Function<Calls, Runnable> path) {
            Map<Object, Runnable> chosen = new LinkedHashMap<>();
            contenders.forEach(contender -> chosen.put(contender, path.apply(requireNonNull(calls.get(contender)))));
            return chosen;
        }

        Scores row(String label, int threads, int rounds, Map<Object, Runnable> chosen) throws Exception {
            List<Object> contenders = List.copyOf(chosen.keySet());
            Run.Trial<Object> trial = contender -> new double[] {
                Jmh.inThisJvm(requireNonNull(chosen.get(contender)), threads, run.millis(50, 5), run.millis(250, 20))
            };
            // Rows with one thread come first and warm up longer, as they leave the JIT a core.
            run.warmUp(label, threads == 1 ? 4 : 2, contenders, trial);
            Scores scores = run.rounds(label, rounds, contenders, trial).get(0);
            table.chartedRow(label, scores);
            return scores;
        }

        Scores invalidations() throws Exception {
            String label = "Invalidation, 64 threads";
            Duration delay = run.pick(SECOND_DELETE, Duration.ofMillis(10));
            Run.Trial<Contender> trial = contender -> {
                boolean repeats = !LIBRARIES.contains(contender);
                Runnable call = requireNonNull(calls.get(contender)).invalidation();
                double speed = repeats
                        ? Jmh.inThisJvm(call, 64, delay.multipliedBy(2), delay.multipliedBy(2))
                        : Jmh.inThisJvm(call, 64, delay.dividedBy(4), delay);
                Crowd.pause(repeats ? delay : Duration.ZERO);
                sites.apply(contender).awaitQuiet();
                return new double[] {speed};
            };
            run.warmUp(label, 1, Contender.ALL, contender -> {
                Runnable call = requireNonNull(calls.get(contender)).invalidation();
                Load.forTime(2, SECOND_DELETE.multipliedBy(2), call);
                return trial.measure(contender);
            });
            Scores scores = run.rounds(label, 3, Contender.ALL, trial).get(0);
            table.chartedRow(label, scores);
            return scores;
        }
    }
}
