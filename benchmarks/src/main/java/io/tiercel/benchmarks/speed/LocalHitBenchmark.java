package io.tiercel.benchmarks.speed;

import static io.tiercel.benchmarks.contenders.Contender.TIERCEL;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.tiercel.benchmarks.contenders.Contender;
import io.tiercel.benchmarks.contenders.Setup;
import io.tiercel.benchmarks.contenders.Site;
import io.tiercel.benchmarks.contenders.Store;
import io.tiercel.benchmarks.data.Keys;
import io.tiercel.benchmarks.data.Product;
import io.tiercel.benchmarks.data.Rows;
import io.tiercel.benchmarks.harness.Resources;
import java.util.Random;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import tools.jackson.databind.json.JsonMapper;

/** An L1 hit. It takes nanoseconds, so each contender has a JVM to itself, where no other shapes what the JIT does. */
@State(Scope.Thread)
public class LocalHitBenchmark {
    static final String COPYING = "COPYING";
    static final String CAFFEINE = "CAFFEINE";
    private static final int KEYS = 4096;

    /** A {@link Contender}'s constant, or one of the two above. */
    @Param("TIERCEL")
    public String subject = "";

    /** From half full, Caffeine records each read for its eviction policy. */
    @Param("10000")
    public int capacity;

    private final Resources resources = new Resources();
    private final Rows rows = new Rows();
    private final Long[] ids = new Random(1).longs(4 * KEYS, 0, KEYS).boxed().toArray(Long[]::new);
    private Function<Long, @Nullable Product> cache = id -> null;
    private int next;

    /** Every subject holds decoded values: the loader's share their parts, and so would lie closer in memory. */
    @org.openjdk.jmh.annotations.Setup
    public void fill() {
        if (subject.equals(CAFFEINE)) {
            Cache<Long, Product> bare =
                    Caffeine.newBuilder().maximumSize(capacity).build();
            JsonMapper json = JsonMapper.shared();
            for (Long id : Keys.range(0, KEYS)) {
                bare.put(id, json.readValue(json.writeValueAsBytes(rows.load(id)), Product.class));
            }
            cache = bare::getIfPresent;
        } else {
            boolean copying = subject.equals(COPYING);
            Site site = resources.add(new Site(copying ? TIERCEL : Contender.valueOf(subject)));
            Setup setup = new Setup("hits", rows, capacity, !copying);
            site.node().open(setup.localSize(0)).filled(KEYS, 512);
            Store store = site.node().open(setup);
            Keys.range(0, KEYS).forEach(store::read);
            cache = store::get;
        }
        for (Long id : ids) {
            Product.check(id, cache.apply(id));
        }
        rows.takeQueries();
        // A hit that allocates nothing would else run for ever on entries that lie scattered among the set-up's
        // garbage.
        System.gc();
    }

    @Benchmark
    public @Nullable Product hit() {
        return cache.apply(ids[next++ & (4 * KEYS - 1)]);
    }

    @TearDown
    public void close() {
        resources.close();
        if (rows.takeQueries() > 0) {
            throw new IllegalStateException(subject + " ran the loader where every read should hit");
        }
    }
}
