package io.tiercel.manual;

import static org.assertj.core.api.Assertions.assertThat;

import io.tiercel.CacheClientBuilder;
import io.tiercel.api.CacheBuilder;
import io.tiercel.api.Counter;
import io.tiercel.api.Ranking;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.Method;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ManualTest {
    private static final Path ROOT = Path.of("..");
    private static final String IMPORTS = Stream.of(
                    "io.tiercel",
                    "io.tiercel.api",
                    "io.tiercel.binlog",
                    "io.tiercel.canal",
                    "io.tiercel.testkit",
                    "java.math",
                    "java.sql",
                    "java.time",
                    "java.util",
                    "java.util.concurrent",
                    "java.util.stream")
            .map(name -> "import " + name + ".*;")
            .collect(Collectors.joining());

    private static List<Path> pages() throws IOException {
        try (Stream<Path> top = Files.list(ROOT);
                Stream<Path> docs = Files.list(ROOT.resolve("docs"))) {
            return Stream.concat(top, docs)
                    .filter(file -> file.toString().endsWith(".md"))
                    .toList();
        }
    }

    private static List<String> find(String pattern, Path page) {
        try {
            return Pattern.compile(pattern, Pattern.DOTALL)
                    .matcher(Files.readString(page))
                    .results()
                    .map(match -> match.group(1))
                    .toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Test
    void everyJavaSampleCompiles(@TempDir Path folder) throws IOException {
        List<String> sources = new ArrayList<>();
        for (Path page : pages()) {
            for (String sample : find("```java\\R(.*?)```", page)) {
                String name = page.getFileName().toString().replaceAll("\\W", "_") + sources.size();
                String source = "%s class %s extends %s { void run() throws Exception {%n%s}}"
                        .formatted(IMPORTS, name, SampleApplication.class.getName(), sample);
                sources.add(Files.writeString(folder.resolve(name + ".java"), source)
                        .toString());
            }
        }
        assertThat(sources).hasSizeGreaterThan(20);
        Stream<String> options =
                Stream.of("-proc:none", "-encoding", "UTF-8", "-cp", System.getProperty("java.class.path"));
        ByteArrayOutputStream errors = new ByteArrayOutputStream();

        int status = ToolProvider.getSystemJavaCompiler()
                .run(
                        null,
                        errors,
                        errors,
                        Stream.concat(options, sources.stream()).toArray(String[]::new));

        assertThat(status).as(errors.toString(StandardCharsets.UTF_8)).isZero();
    }

    @Test
    void everyLinkLeadsToAFile() throws IOException {
        assertThat(pages())
                .allSatisfy(page -> assertThat(find("]\\((?!https?:|#)([^)#]+)", page))
                        .allSatisfy(
                                link -> assertThat(page.resolveSibling(link)).exists()));
    }

    @Test
    void theListOfOptionsIsComplete() {
        Stream<String> options = Stream.of(
                        CacheClientBuilder.class, CacheBuilder.class, Ranking.Builder.class, Counter.Builder.class)
                .flatMap(builder -> Stream.of(builder.getMethods()).filter(method -> method.getReturnType() == builder))
                .map(Method::getName);

        assertThat(options).isSubsetOf(find("`(\\w+)\\(", ROOT.resolve("docs/options.md")));
    }
}
