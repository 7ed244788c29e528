package io.tiercel.cli;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideOutsideOfPackages;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class CliArchitectureTest {
    private static final Path MAIN_CLASSES = Path.of("target/classes");

    @Test
    void dependsOnNoInternalPackageExceptAdminAndMonitoring() {
        noClasses()
                .should()
                .dependOnClassesThat(resideInAPackage("io.tiercel.internal..")
                        .and(resideOutsideOfPackages("io.tiercel.internal.admin", "io.tiercel.internal.monitoring")))
                .check(new ClassFileImporter().importPath(MAIN_CLASSES));
    }

    /** ArchUnit ignores the types of local variables, and those in the descriptor of a called method. */
    @Test
    void classFilesNameNoInternalPackageExceptAdminAndMonitoring() throws IOException {
        Pattern internalPackage = Pattern.compile("io/tiercel/internal/(\\w+)/");
        Set<String> packageNames = new TreeSet<>();
        try (Stream<Path> files = Files.walk(MAIN_CLASSES)) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                internalPackage
                        .matcher(Files.readString(file, ISO_8859_1))
                        .results()
                        .forEach(match -> packageNames.add(match.group(1)));
            }
        }
        assertThat(packageNames).containsExactly("admin", "monitoring");
    }
}
