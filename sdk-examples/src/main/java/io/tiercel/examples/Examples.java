package io.tiercel.examples;

import java.io.PrintStream;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.ServiceLoader;

/** Runs the example that is named on the command line. */
public final class Examples {
    private Examples() {}

    public static void main(String[] args) throws Exception {
        System.exit(run(System.out, args));
    }

    /** Returns the exit status: 1 if a check failed, and 2 for an unknown name. */
    public static int run(PrintStream out, String... args) throws Exception {
        Map<String, Example> examples = new LinkedHashMap<>();
        ServiceLoader.load(Example.class).forEach(example -> examples.put(example.name(), example));

        Example chosen = args.length == 1 ? examples.get(args[0].strip().toLowerCase(Locale.ROOT)) : null;
        if (chosen == null) {
            out.println("usage: ./dev example NAME, where NAME is one of");
            examples.forEach((name, example) -> out.printf("  %-14s%s%n", name, example.summary()));
            return args.length == 0 ? 0 : 2;
        }
        out.println(chosen.summary());
        Report report = new Report(out);
        chosen.run(report);
        return report.conclude();
    }
}
