package io.tiercel.benchmarks;

import io.tiercel.benchmarks.binlog.BinlogFollowing;
import io.tiercel.benchmarks.cost.Footprint;
import io.tiercel.benchmarks.cost.Growth;
import io.tiercel.benchmarks.cost.StartAndRest;
import io.tiercel.benchmarks.faults.EvictionLatency;
import io.tiercel.benchmarks.faults.FleetRecovery;
import io.tiercel.benchmarks.faults.FrozenRedis;
import io.tiercel.benchmarks.faults.Staleness;
import io.tiercel.benchmarks.faults.Stampede;
import io.tiercel.benchmarks.harness.Progress;
import io.tiercel.benchmarks.harness.Run;
import io.tiercel.benchmarks.harness.Section;
import io.tiercel.benchmarks.isolation.Admission;
import io.tiercel.benchmarks.isolation.HugeCalls;
import io.tiercel.benchmarks.isolation.IdleCaches;
import io.tiercel.benchmarks.isolation.VirtualThreads;
import io.tiercel.benchmarks.report.Report;
import io.tiercel.benchmarks.speed.AtomicOperations;
import io.tiercel.benchmarks.speed.ColdKeys;
import io.tiercel.benchmarks.speed.Delay;
import io.tiercel.benchmarks.speed.LocalHits;
import io.tiercel.benchmarks.speed.Matrix;
import io.tiercel.benchmarks.speed.ProductPages;
import io.tiercel.benchmarks.speed.RedisPaths;
import io.tiercel.benchmarks.speed.WriteBehind;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;

/** Runs the sections, prints their tables, and saves them after each. A missed goal is a result, not a failure. */
@Command(name = "./dev bench", description = "Measures Tiercel beside its peers.", sortOptions = false)
public final class Main implements Callable<Integer> {
    private static final List<Section> SECTIONS = List.of(
            // In the order in which they run.
            new LocalHits(),
            new RedisPaths(),
            new Matrix(),
            new Delay(),
            new ColdKeys(),
            new WriteBehind(),
            new AtomicOperations(),
            new ProductPages(),
            new Stampede(),
            new EvictionLatency(),
            new BinlogFollowing(),
            new FrozenRedis(),
            new FleetRecovery(),
            new Staleness(),
            new Admission(),
            new VirtualThreads(),
            new HugeCalls(),
            new IdleCaches(),
            new Footprint(),
            new StartAndRest(),
            new Growth());

    private final CommandLine command = new CommandLine(this);

    @Parameters(paramLabel = "SECTION", description = "The sections to run; all by default.")
    private List<String> names = List.of();

    @Option(names = "--list", description = "List the sections.")
    private boolean list;

    @Option(names = "--smoke", description = "Run for seconds, to show that all works. The figures mean nothing.")
    private boolean smoke;

    @Option(
            names = "--markdown",
            paramLabel = "FILE",
            description = "Where the tables go (${DEFAULT-VALUE}). Only the file's marked blocks are replaced.")
    private Path markdown = Path.of("benchmarks/target/benchmarks.md");

    @Option(names = "--chart", paramLabel = "FILE", description = "Where the SVG chart goes (${DEFAULT-VALUE}).")
    private Path chart = Path.of("benchmarks/target/benchmarks.svg");

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Show this help.")
    boolean help;

    public static void main(String[] args) {
        // JetCache leaves threads of its own running.
        System.exit(command().execute(args));
    }

    static CommandLine command() {
        return new Main().command;
    }

    @Override
    public Integer call() throws IOException {
        PrintWriter out = command.getOut();
        List<Section> sections = chosen();
        if (list) {
            sections.forEach(
                    section -> out.printf("%-14s%4d s  %s%n", section.name(), section.seconds(), section.title()));
            return 0;
        }
        Report report = new Report(markdown, chart, smoke);
        int failures = 0;
        try (Progress progress = new Progress(command.getErr(), sections, smoke)) {
            for (Section section : sections) {
                progress.begin(section);
                Run run = new Run(smoke, progress);
                try {
                    section.run(run);
                    progress.end();
                    out.println(report.add(section.name(), section.title(), run.results()));
                } catch (Exception e) {
                    failures++;
                    progress.end();
                    command.getErr().println("section " + section.name() + " failed:");
                    e.printStackTrace(command.getErr());
                }
            }
        }
        out.println(report.finish(failures == 0 && sections.size() == SECTIONS.size()));
        return failures == 0 ? 0 : 1;
    }

    private List<Section> chosen() {
        List<String> known = SECTIONS.stream().map(Section::name).toList();
        List<String> wanted = names.stream()
                .flatMap(name -> List.of(name.toLowerCase(Locale.ROOT).split("[,\\s]+")).stream())
                .filter(name -> !name.isEmpty())
                .toList();
        for (String name : wanted) {
            if (!known.contains(name)) {
                throw new ParameterException(
                        command,
                        "no section is named \"" + name.replaceAll("\\p{C}", "?") + "\"; choose from " + known);
            }
        }
        return SECTIONS.stream()
                .filter(section -> wanted.isEmpty() || wanted.contains(section.name()))
                .toList();
    }
}
