package io.tiercel.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ExamplesTest {
    private final ByteArrayOutputStream output = new ByteArrayOutputStream();
    private final PrintStream out = new PrintStream(output, true, UTF_8);

    @ParameterizedTest
    @ValueSource(strings = {"demo", "write-behind", "sessions", "ranking", "quota", "stock", "binlog"})
    void anExamplePassesItsOwnChecks(String name) throws Exception {
        int status = Examples.run(out, name);

        System.out.print(output.toString(UTF_8));
        assertThat(output.toString(UTF_8)).contains("  ok  ").doesNotContain("WRONG");
        assertThat(status).isZero();
    }

    @Test
    void withNoNameTheNamesAreListed() throws Exception {
        assertThat(Examples.run(out)).isZero();
        assertThat(output.toString(UTF_8)).contains("demo", "write-behind", "sessions", "ranking", "stock");
    }

    @Test
    void aWrongNameFailsAndListsTheNames() throws Exception {
        assertThat(Examples.run(out, "stocks")).isEqualTo(2);
        assertThat(output.toString(UTF_8)).contains("usage", "write-behind");
    }

    @Test
    void oneWrongResultFailsTheRun() {
        Report report = new Report(out);
        report.check(false, "41 sold");
        report.check(true, "0 left");

        assertThat(report.conclude()).isEqualTo(1);
        assertThat(output.toString(UTF_8)).contains("WRONG 41 sold", "1 of 2 checks FAILED");
    }
}
