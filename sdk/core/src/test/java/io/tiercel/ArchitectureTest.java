package io.tiercel;

import static com.tngtech.archunit.base.DescribedPredicate.describe;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import io.tiercel.api.Cache;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
    /** From the top down. A package may import only from the layers below its own. */
    private static final List<List<String>> LAYERS = List.of(
            List.of("io.tiercel"),
            toInternalPackages("admin"),
            toInternalPackages("client"),
            toInternalPackages(
                    "tags",
                    "bloom",
                    "writebehind",
                    "redisonly",
                    "sliding",
                    "strong",
                    "jdbc",
                    "ranking",
                    "counter",
                    "prefetch",
                    "monitoring"),
            toInternalPackages("read", "write"),
            toInternalPackages("invalidation", "lock"),
            toInternalPackages("l1", "l2"),
            toInternalPackages("load"),
            toInternalPackages("redis", "format", "key", "value"),
            toInternalPackages("model"),
            toInternalPackages("concurrent", "metrics"),
            List.of("io.tiercel.api"));

    private static final Pattern FEATURE_NAME = Pattern.compile(
            "(?i:bloom|slid(e|ing)|strong|write.?behind|queue|chunk|audit|pinned|ranking|jdbc|outbox)|(\\b[tT]|[a-z]T)ag(s|ged)?([A-Z]|\\b)");

    private static final JavaClasses CORE = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .withImportOption(location -> !location.contains("testkit"))
            .importPackages("io.tiercel");

    private static List<String> toInternalPackages(String... names) {
        return Stream.of(names).map(name -> "io.tiercel.internal." + name).toList();
    }

    @Test
    void packagesImportOnlyFromLowerLayers() {
        List<String> sameOrHigher = new ArrayList<>();
        for (List<String> layer : LAYERS) {
            sameOrHigher.addAll(layer);
            for (String name : layer) {
                String[] forbidden = sameOrHigher.stream()
                        .filter(other -> !other.equals(name))
                        .toArray(String[]::new);
                noClasses()
                        .that()
                        .resideInAPackage(name)
                        .should()
                        .dependOnClassesThat()
                        .resideInAnyPackage(forbidden)
                        .check(CORE);
            }
        }
        noClasses()
                .should()
                .resideOutsideOfPackages(sameOrHigher.toArray(String[]::new))
                .check(CORE);
        slices().matching("io.tiercel.(**)").should().beFreeOfCycles().check(CORE);
    }

    @Test
    void theReadPackageNamesNoFeature() throws IOException {
        try (Stream<Path> files = Files.list(Path.of("src/main/java/io/tiercel/internal/read"))) {
            assertThat(files)
                    .hasSizeGreaterThan(5)
                    .allSatisfy(file -> assertThat(file).content().doesNotContainPattern(FEATURE_NAME));
        }
        assertThat(List.of("context.tagged()", "evictTag(", "Tier.BLOOM_FILTER", "isStrong"))
                .allMatch(FEATURE_NAME.asPredicate());
    }

    @Test
    void atMostTwelveFramesLieBetweenGetAndTheLoader() {
        try (CacheClient client = CacheClient.builder().build()) {
            Cache<Long, Long> frameCounts = client.cache("stack:depth", Long.class, Long.class)
                    .ttl(Duration.ofMinutes(1))
                    .loader(_ -> StackWalker.getInstance()
                            .walk(frames -> frames.filter(
                                            frame -> frame.getClassName().startsWith("io.tiercel.internal"))
                                    .count()))
                    .build();

            assertThat(frameCounts.get(1L)).isBetween(1L, 12L);
        }
    }

    @Test
    void nothingReadsTheWallClock() {
        noClasses()
                .should()
                .callMethod(System.class, "currentTimeMillis")
                .orShould()
                .callMethod(Instant.class, "now")
                .orShould()
                .dependOnClassesThat()
                .haveFullyQualifiedName("java.time.Clock")
                .check(CORE);
    }

    @Test
    void onlyTheConcurrentPackageReadsTheSystemTimeOrStartsThreads() {
        noClasses()
                .that()
                .resideOutsideOfPackage("io.tiercel.internal.concurrent")
                .should()
                .accessTargetWhere(
                        describe(
                                "reads the time or starts a thread",
                                access -> access.getTarget()
                                        .getFullName()
                                        .matches(
                                                "java.lang.(System.nanoTime|Thread.(<init>|of|start)).*|java.util.concurrent.(Executors|\\w*ThreadPoolExecutor.<init>).*")))
                .check(CORE);
    }
}
