package io.tiercel.benchmarks;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MainTest {
    private final StringWriter output = new StringWriter();

    @Test
    void aSmokeRunFillsTheMarkedBlocksKeepsTheProseAndDrawsTheChart(@TempDir Path directory) throws Exception {
        Path page = directory.resolve("page.md");
        Path chart = directory.resolve("chart.svg");
        Files.writeString(page, "Method.\n<!-- figures: redis -->\nold figures\n<!-- end: redis -->\nExplanation.\n");

        int status = run(
                "--smoke",
                "--markdown",
                page.toString(),
                "--chart",
                chart.toString(),
                "Redis,stampede",
                "write-behind");

        assertThat(status).as("%s", output).isZero();
        assertThat(Files.readString(page))
                .containsSubsequence("Method.", "L2 hit, 64 threads", "Explanation.", "## Write-behind", "## Stampede")
                .containsPattern(
                        "Miss, 64 threads, to the recipe +\\| +at least 8x \\| +[\\d.,]+x \\| +(met|\\*\\*missed)")
                .doesNotContain("old figures", "Summary");
        assertThat(DocumentBuilderFactory.newInstance()
                        .newDocumentBuilder()
                        .parse(chart.toFile())
                        .getDocumentElement()
                        .getTextContent())
                .contains("Invalidation, 64 threads", "Tiercel", "Recipe");
    }

    @Test
    void anUnknownSectionIsRefusedWithTheKnownOnes() {
        assertThat(run("sped")).isEqualTo(2);
        assertThat(output.toString()).contains("no section is named \"sped\"", "stampede");
    }

    private int run(String... args) {
        PrintWriter writer = new PrintWriter(output, true);
        return Main.command().setOut(writer).setErr(writer).execute(args);
    }
}
