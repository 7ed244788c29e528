package io.tiercel.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Runs the jar in a subprocess with a small heap, and asserts that it prints no password or control character. */
record CliRunner(Map<String, String> environment) {
    static final String PASSWORD = "s3cr3t-Pa55";
    static final JsonMapper JSON = JsonMapper.builder().build();

    record Result(int exitCode, String stdout, String stderr) {
        Result assertExitCode(int expected) {
            assertThat(exitCode).as("the exit code after%n%s%s", stdout, stderr).isEqualTo(expected);
            return this;
        }

        List<JsonNode> parseJsonLines() {
            return stdout.lines().map(JSON::readTree).toList();
        }

        JsonNode parseJson() {
            assertThat(stdout).hasLineCount(1);
            return JSON.readTree(stdout);
        }
    }

    static CliRunner withEmptyEnvironment() {
        return new CliRunner(Map.of());
    }

    static CliRunner forAddress(String address) {
        return withEmptyEnvironment().withVariable("TIERCEL_REDIS_URL", address);
    }

    CliRunner withVariable(String variable, String value) {
        Map<String, String> extended = new HashMap<>(environment);
        extended.put(variable, value);
        return new CliRunner(extended);
    }

    ProcessBuilder createProcessBuilder(String... args) {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx24m",
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-jar",
                "target/tiercel-cli.jar"));
        command.addAll(List.of(args));
        ProcessBuilder builder = new ProcessBuilder(command);
        builder.environment().clear();
        builder.environment().putAll(environment);
        return builder;
    }

    Result runCommand(String... args) throws IOException, InterruptedException {
        Path stdoutFile = Files.createTempFile(Path.of("target"), "out", "");
        Path stderrFile = Files.createTempFile(Path.of("target"), "err", "");
        Process process = createProcessBuilder(args)
                .redirectOutput(stdoutFile.toFile())
                .redirectError(stderrFile.toFile())
                .start();
        try {
            process.getOutputStream().close();
            assertThat(process.waitFor(2, MINUTES)).as("the process exits").isTrue();
            Result result = new Result(
                    process.exitValue(), Files.readString(stdoutFile, UTF_8), Files.readString(stderrFile, UTF_8));
            assertThat(result.stdout + result.stderr)
                    .doesNotContain(PASSWORD, "Exception in", "\tat ")
                    .doesNotContainPattern("[\\p{C}&&[^\\n]]");
            return result;
        } finally {
            process.destroyForcibly();
            Files.delete(stdoutFile);
            Files.delete(stderrFile);
        }
    }
}
