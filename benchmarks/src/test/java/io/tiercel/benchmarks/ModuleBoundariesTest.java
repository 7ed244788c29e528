package io.tiercel.benchmarks;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.core.importer.ClassFileImporter;
import org.junit.jupiter.api.Test;

class ModuleBoundariesTest {
    @Test
    void benchmarksUseOnlyPublicApi() {
        noClasses()
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("io.tiercel.internal..", "io.tiercel.binlog.internal..")
                .check(new ClassFileImporter().importPackages("io.tiercel.benchmarks"));
    }
}
