package io.tiercel.benchmarks.cost;

import static io.tiercel.benchmarks.contenders.Contender.READERS;

import io.tiercel.benchmarks.contenders.Contender;
import io.tiercel.benchmarks.contenders.Node;
import io.tiercel.benchmarks.contenders.Setup;
import io.tiercel.benchmarks.contenders.Site;
import io.tiercel.benchmarks.data.Rows;
import io.tiercel.benchmarks.harness.Figures;
import io.tiercel.benchmarks.harness.Run;
import io.tiercel.benchmarks.harness.Section;

/** The memory that an entry takes, its value included. */
public final class Footprint implements Section {
    @Override
    public String name() {
        return "memory";
    }

    @Override
    public String title() {
        return "Memory";
    }

    @Override
    public int seconds() {
        return 10;
    }

    @Override
    public void run(Run run) throws Exception {
        int entries = run.pick(10_000, 1000);
        Figures figures = run.together("memory", READERS, contender -> measure(contender, entries));
        run.table("Bytes for each entry of 300 B as JSON")
                .row("Heap, in L1", figures.get(0))
                .row("Redis", figures.get(1));
    }

    private static double[] measure(Contender contender, int entries) {
        try (Site site = new Site(contender)) {
            long empty = site.dataBytes();
            try (Node node = contender.connect(site.redis().port())) {
                node.open(Setup.of(FreshNode.CACHE, new Rows()).localSize(0)).filled(entries, 500);
                site.awaitQuiet();
            }
            double redis = (site.dataBytes() - empty) / (double) entries;
            // L1 is filled from Redis, so that no value shares a part with another.
            try (FreshNode node = new FreshNode(contender, site)) {
                return new double[] {node.heapPerEntry(entries), redis};
            }
        }
    }
}
