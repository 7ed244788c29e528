package io.tiercel.soak;

import io.tiercel.testkit.DatabaseServer;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Random;

/** {@code ./dev soak}: rounds with random faults until enough calls are checked. It ends at the first violation. */
public final class Soak {
    private Soak() {}

    public static void main(String[] arguments) throws Exception {
        boolean durability = arguments.length > 0 && arguments[0].equalsIgnoreCase("durability");
        String[] args = Arrays.copyOfRange(arguments, durability ? 1 : 0, arguments.length);
        if (!String.join(" ", args)
                .matches("(?i)((standalone|sentinel|cluster)( \\d[\\d,_]{0,14}( -?\\d{1,18})?)?)?")) {
            System.err.println("usage: ./dev soak [durability] [standalone|sentinel|cluster [CALLS [SEED]]], not "
                    + Arrays.toString(arguments));
            System.exit(2);
        }
        FaultInjector.Topology topology = args.length > 0
                ? FaultInjector.Topology.valueOf(args[0].toUpperCase(Locale.ROOT))
                : FaultInjector.Topology.STANDALONE;
        long calls = args.length > 1 ? Long.parseLong(args[1].replaceAll("[,_]", "")) : 10_000_000;
        long seed = args.length > 2 ? Long.parseLong(args[2]) : new Random().nextInt(1_000_000);
        System.setProperty("org.slf4j.simpleLogger.defaultLogLevel", "off"); // Each fault is logged at length.
        System.out.printf("%s, %,d calls, seed %d%n", topology, calls, seed);
        boolean passed;
        try (DatabaseServer database = durability ? DatabaseServer.start() : null;
                SoakWorkload workload = durability
                        ? new DurabilityWorkload(topology, seed, DurabilityWorkload.describeDatabase(database))
                        : new Workload(topology, seed)) {
            passed = runRounds(workload, calls, seed);
        }
        System.exit(passed ? 0 : 1);
    }

    private static boolean runRounds(SoakWorkload workload, long calls, long seed) throws Exception {
        List<String> faults = workload.listFaults();
        Random random = new Random(seed);
        int rounds = 0;
        while (workload.countCalls() < calls) {
            String fault = faults.get(rounds == 0 ? 0 : random.nextInt(faults.size()));
            List<String> violations = workload.runRound(fault);
            System.out.printf("%,12d calls, round %d: %s%n", workload.countCalls(), ++rounds, fault);
            if (!violations.isEmpty()) {
                violations.stream().limit(20).forEach(violation -> System.out.println("violation: " + violation));
                return false;
            }
        }
        System.out.printf("no violation in %,d calls and %d rounds%n", workload.countCalls(), rounds);
        return true;
    }
}
