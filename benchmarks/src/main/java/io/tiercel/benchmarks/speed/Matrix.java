package io.tiercel.benchmarks.speed;

import static io.tiercel.benchmarks.contenders.Contender.READERS;
import static java.util.Objects.requireNonNull;

import io.tiercel.benchmarks.contenders.Contender;
import io.tiercel.benchmarks.contenders.Node;
import io.tiercel.benchmarks.contenders.Setup;
import io.tiercel.benchmarks.contenders.Site;
import io.tiercel.benchmarks.contenders.Store;
import io.tiercel.benchmarks.data.Catalog;
import io.tiercel.benchmarks.data.Keys;
import io.tiercel.benchmarks.data.Product;
import io.tiercel.benchmarks.data.Rows;
import io.tiercel.benchmarks.harness.Figures;
import io.tiercel.benchmarks.harness.Load;
import io.tiercel.benchmarks.harness.Resources;
import io.tiercel.benchmarks.harness.Run;
import io.tiercel.benchmarks.harness.Section;
import io.tiercel.benchmarks.report.Table;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Every interface, at every value size, on uniform and Zipf keys. L1 holds a quarter of the keys, and L2 all. */
public final class Matrix implements Section {
    private static final List<Size> SIZES = List.of(
            new Size("100 B", 100, 8192, 100),
            new Size("2 KB", 2048, 4096, 100),
            new Size("50 KB", 50 << 10, 256, 10),
            new Size("1 MB", 1 << 20, 32, 2));

    private record Size(String label, int bytes, int keys, int batch) {}

    private enum Style {
        BLOCKING("get"),
        BULK("getAll"),
        ASYNC("async get");

        private final String label;

        Style(String label) {
            this.label = label;
        }

        /** Reads a batch: in turn, with one call, or with a call for each before waiting for any. */
        void read(Store store, Keys keys, int batch) {
            switch (this) {
                case BLOCKING -> IntStream.range(0, batch).forEach(_ -> store.read(keys.next()));
                case BULK -> store.readAll(keys.next(batch));
                case ASYNC ->
                    Stream.generate(keys::next)
                            .limit(batch)
                            .map(id -> store.getAsync(id).thenApply(product -> Product.check(id, product)))
                            .toList()
                            .forEach(CompletableFuture::join);
            }
        }
    }

    @Override
    public String name() {
        return "matrix";
    }

    @Override
    public String title() {
        return "Interfaces, sizes, keys and threads";
    }

    @Override
    public int seconds() {
        return 130;
    }

    @Override
    public void run(Run run) throws Exception {
        for (Size size : run.pick(SIZES, List.of(new Size("50 KB", 50 << 10, 16, 2)))) {
            try (Resources resources = new Resources()) {
                measure(run, size, resources);
            }
        }
    }

    private static void measure(Run run, Size size, Resources resources) throws Exception {
        run.step("filling with " + size.label);
        Table table = run.table(size.label + " values: thousands of keys a second");
        Rows rows = new Rows(new Catalog(size.bytes));
        Map<Contender, Store> stores = new EnumMap<>(Contender.class);
        for (Contender contender : READERS) {
            Node node = resources.add(new Site(contender)).node();
            stores.put(
                    contender,
                    node.open(Setup.of("matrix", rows).localSize(size.keys / 4)).filled(size.keys, size.batch));
        }
        Map<String, Keys> spreads = new LinkedHashMap<>();
        spreads.put("uniform", Keys.uniform(size.keys));
        spreads.put("Zipf", Keys.zipf(size.keys, 1 << 16));
        rows.takeQueries();
        for (Style style : Style.values()) {
            for (Map.Entry<String, Keys> spread : spreads.entrySet()) {
                for (int threads : style == Style.BLOCKING ? List.of(1, 8, 64) : List.of(1, 64)) {
                    String label = style.label + ", " + spread.getKey() + ", " + threads
                            + (threads == 1 ? " thread" : " threads");
                    int batch = style == Style.BLOCKING ? 1 : size.batch;
                    Run.Trial<Contender> trial = contender -> {
                        Store store = requireNonNull(stores.get(contender));
                        Load load = Load.forTime(
                                threads, run.millis(100, 1), () -> style.read(store, spread.getValue(), batch));
                        return new double[] {load.perSecond() * batch / 1000, (double) rows.takeQueries()};
                    };
                    run.warmUp(
                            size.label + ", " + label,
                            threads > 1 ? 0 : size.equals(SIZES.get(0)) ? 6 : 1,
                            READERS,
                            trial);
                    Figures figures = run.rounds(size.label + ", " + label, 3, READERS, trial);
                    table.row(label, figures.get(0)).rowIfAny(label + ": " + Calls.FALSE_HITS, figures.get(1));
                }
            }
        }
    }
}
