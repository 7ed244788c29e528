package io.tiercel.cli;

import java.text.DecimalFormat;
import java.text.DecimalFormatSymbols;
import java.text.NumberFormat;
import java.util.Locale;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ParentCommand;

/**
 * The base class of all commands. An {@link IllegalArgumentException} exits with {@link ExitCode#USAGE}, and any other
 * runtime exception with {@link ExitCode#FAILED}.
 */
@Command(sortOptions = false, abbreviateSynopsis = true)
abstract class Subcommand implements Callable<Integer> {
    @ParentCommand
    @SuppressWarnings("NullAway.Init")
    private Main main;

    /** Returns an {@link ExitCode}. */
    abstract int runCommand(ConnectionOptions options, Output output) throws InterruptedException;

    @Override
    public final Integer call() throws InterruptedException {
        Output output = new Output(main.json);
        try {
            return runCommand(main.connectionOptions, output);
        } catch (RuntimeException e) {
            output.printDiagnostic("error: " + main.connectionOptions.describeFailure(e));
            return e instanceof IllegalArgumentException ? ExitCode.USAGE : ExitCode.FAILED;
        }
    }

    static void checkRange(String option, double value, double min, double max) {
        if (!(value >= min && value <= max)) {
            NumberFormat format = new DecimalFormat("0.##", DecimalFormatSymbols.getInstance(Locale.ROOT));
            throw new IllegalArgumentException(
                    option + " must be from " + format.format(min) + " to " + format.format(max));
        }
    }
}
