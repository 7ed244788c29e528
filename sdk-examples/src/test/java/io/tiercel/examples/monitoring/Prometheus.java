package io.tiercel.examples.monitoring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** The {@code prometheus} on the PATH, scraping one target on loopback every second. */
final class Prometheus implements AutoCloseable {
    private final HttpClient http = HttpClient.newHttpClient();
    private final String address;
    private final Path log;
    private final Process process;

    Prometheus(Path directory, Path rules, String target) throws IOException {
        try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            address = "127.0.0.1:" + free.getLocalPort();
        }
        Path configuration = Files.writeString(directory.resolve("prometheus.yml"), """
                global: {scrape_interval: 1s, scrape_timeout: 1s, evaluation_interval: 1s}
                rule_files: ['%s']
                scrape_configs: [{job_name: shop, static_configs: [{targets: ['%s']}]}]
                """.formatted(rules, target));
        log = directory.resolve("log");
        process = new ProcessBuilder(
                        "prometheus",
                        "--config.file=" + configuration,
                        "--storage.tsdb.path=" + directory.resolve("data"),
                        "--web.listen-address=" + address)
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
    }

    /** The series of an instant query, each with its {@code metric} and {@code value}. */
    Collection<JsonNode> query(String promQl) throws IOException, InterruptedException {
        assertThat(process.isAlive())
                .as("Prometheus runs; its log: %s", Files.readString(log))
                .isTrue();
        URI uri = URI.create("http://" + address + "/api/v1/query?query=" + URLEncoder.encode(promQl, UTF_8));
        HttpResponse<String> response = http.send(
                HttpRequest.newBuilder(uri).timeout(Duration.ofSeconds(30)).build(),
                HttpResponse.BodyHandlers.ofString());
        assertThat(response.statusCode())
                .as("%s gave %s", promQl, response.body())
                .isEqualTo(200);
        return JsonMapper.shared().readTree(response.body()).at("/data/result").values();
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }
}
