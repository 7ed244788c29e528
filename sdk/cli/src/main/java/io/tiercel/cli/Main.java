package io.tiercel.cli;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Help;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.OverwrittenOptionException;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.UnmatchedArgumentException;

/** Parses the command line, and runs one command. */
@Command(
        name = "tiercel-cli",
        description = "Inspects and repairs the caches that Tiercel stores in Redis.",
        subcommands = {
            DoctorCommand.class,
            StatsCommand.class,
            InspectCommand.class,
            InvalidateCommand.class,
            ClearCommand.class,
            BigKeysCommand.class,
            LintCommand.class,
            SlowLogCommand.class
        },
        sortOptions = false,
        abbreviateSynopsis = true,
        footer = "%nExit codes: 0 success; 1 problem found or item missing; 2 usage error;"
                + " 3 Redis unreachable or command rejected.")
public final class Main {
    private static final Pattern URI = Pattern.compile("(?is)\\W*(\\w+=\\W*)?(redis|valkey)[\\w+-]*://.*");
    private static final Pattern HOST_AND_PORT = Pattern.compile("\\S+:\\d{1,5}(@\\d+)?(/\\S*)?");
    private static final Pattern LONG_OPTION = Pattern.compile("--[a-z-]{1,30}");

    @Mixin
    final ConnectionOptions connectionOptions = new ConnectionOptions(System.getenv());

    @Option(names = "--json", scope = CommandLine.ScopeType.INHERIT, description = "Print JSON, one object a line.")
    boolean json;

    @Option(names = "--help", scope = CommandLine.ScopeType.INHERIT, usageHelp = true, description = "Show this help.")
    boolean help;

    @Option(
            names = {"-V", "--version"},
            versionHelp = true,
            description = "Show the version.")
    boolean version;

    private Main() {}

    public static void main(String[] args) {
        CommandLine commandLine = new CommandLine(new Main())
                .setExpandAtFiles(false)
                .setSubcommandsCaseInsensitive(true)
                .setUsageHelpWidth(120)
                .setColorScheme(Help.defaultColorScheme(Help.Ansi.OFF))
                .setParameterExceptionHandler((error, _) -> printUsageError(error));
        commandLine
                .getCommandSpec()
                .version("tiercel-cli " + Main.class.getPackage().getImplementationVersion());
        System.exit(commandLine.execute(normalizeArguments(args)));
    }

    /** Adds {@code --redis} to a positional address, and maps a final {@code -h} with no host to {@code --help}. */
    private static String[] normalizeArguments(String[] args) {
        if (args.length == 0 || args[0].equals("help")) {
            return args.length < 2 ? new String[] {"--help"} : new String[] {args[1], "--help"};
        }
        // An id can also match host:port.
        boolean takesKeys = Stream.of(args).anyMatch(arg -> arg.matches("(?i)inspect|invalidate|clear"));
        List<String> normalized = new ArrayList<>();
        for (int i = 0; i < args.length; i++) {
            String previous = i == 0 ? "" : args[i - 1];
            boolean isUri = URI.matcher(args[i]).matches() && !previous.matches("-u|--redis|-h");
            boolean isHostAndPort = !takesKeys && HOST_AND_PORT.matcher(args[i]).matches() && !previous.startsWith("-");
            if ((isUri || isHostAndPort) && !args[i].startsWith("-")) {
                normalized.add(0, "--redis=" + args[i]);
            } else {
                normalized.add(args[i].equals("-h") && i == args.length - 1 ? "--help" : args[i]);
            }
        }
        return normalized.toArray(String[]::new);
    }

    /** Replaces picocli's messages: they quote the arguments, and a misplaced argument may be a password. */
    private static int printUsageError(ParameterException error) {
        Output output = new Output(false);
        output.printDiagnostic("error: " + describeUsageError(error));
        output.printDiagnostic("See " + error.getCommandLine().getCommandSpec().qualifiedName() + " --help");
        return ExitCode.USAGE;
    }

    private static String describeUsageError(ParameterException error) {
        return switch (error) {
            case UnmatchedArgumentException unmatched
            when !unmatched.getUnmatched().isEmpty() -> describeUnmatchedArgument(unmatched);
            case OverwrittenOptionException overwritten ->
                overwritten.getOverwritten().paramLabel() + " is specified twice";
            default ->
                error.getArgSpec() instanceof CommandLine.Model.OptionSpec option
                        ? option.longestName() + " has an invalid value"
                        : String.valueOf(error.getMessage()).replaceFirst("(?s) but found .*", "");
        };
    }

    private static String describeUnmatchedArgument(UnmatchedArgumentException error) {
        String name = error.getUnmatched().getFirst().split("=", 2)[0];
        String problem = LONG_OPTION.matcher(name).matches()
                ? "there is no option " + name
                : "an argument is unknown or unexpected (an address such as host:6379 must follow -u)";
        List<String> suggestions = error.getSuggestions();
        return suggestions.isEmpty() ? problem : problem + "; did you mean " + suggestions.getFirst() + "?";
    }
}
