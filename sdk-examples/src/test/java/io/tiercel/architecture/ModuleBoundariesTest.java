package io.tiercel.architecture;

import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.belongToAnyOf;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import io.tiercel.binlog.Row;
import io.tiercel.binlog.RowChange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Checks the dependencies between modules. A rule also fails if its package has no classes. */
class ModuleBoundariesTest {
    private static final String TESTKIT = "io.tiercel.testkit..";
    private static final String EXAMPLES = "io.tiercel.examples..";
    private static final String CANAL = "io.tiercel.canal..";
    private static final String BINLOG_INTERNAL = "io.tiercel.binlog.internal..";
    private static final String CDC = "io.tiercel.binlog.internal.cdc..";
    private static final String MYSQL = "io.tiercel.binlog.internal.mysql..";
    private static final String CONNECTOR_LIBRARY = "com.github.shyiko..";

    private static final JavaClasses CLASSES = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages("io.tiercel.testkit", "io.tiercel.examples", "io.tiercel.binlog", "io.tiercel.canal");

    @ParameterizedTest
    @ValueSource(strings = {TESTKIT, EXAMPLES, "io.tiercel.binlog..", CANAL})
    void moduleDoesNotUseCoreInternals(String modulePackage) {
        assertNoDependency(modulePackage, resideInAPackage("io.tiercel.internal.."));
    }

    @ParameterizedTest
    @ValueSource(strings = {TESTKIT, EXAMPLES})
    void moduleDoesNotUseBinlogInternals(String modulePackage) {
        assertNoDependency(modulePackage, resideInAPackage(BINLOG_INTERNAL));
    }

    @Test
    void binlogInternalsAreInCdcOrMysql() {
        classes()
                .that()
                .resideInAPackage(BINLOG_INTERNAL)
                .should()
                .resideInAnyPackage(CDC, MYSQL)
                .check(CLASSES);
    }

    @ParameterizedTest
    @ValueSource(strings = {CDC, CANAL})
    void packageDoesNotUseMysqlOrConnectorLibrary(String packageName) {
        assertNoDependency(packageName, resideInAPackage(MYSQL).or(resideInAPackage(CONNECTOR_LIBRARY)));
    }

    /** Prevents an indirect dependency of cdc on mysql through {@code BinlogReader}. */
    @Test
    void binlogInternalsUseNoPublicTypeExceptRows() {
        assertNoDependency(
                BINLOG_INTERNAL,
                resideInAPackage("io.tiercel.binlog").and(not(belongToAnyOf(Row.class, RowChange.class))));
    }

    private static void assertNoDependency(String packageName, DescribedPredicate<JavaClass> forbiddenTypes) {
        noClasses()
                .that()
                .resideInAPackage(packageName)
                .should()
                .dependOnClassesThat(forbiddenTypes)
                .check(CLASSES);
    }
}
