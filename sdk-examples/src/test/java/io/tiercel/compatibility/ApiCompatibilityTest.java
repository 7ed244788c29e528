package io.tiercel.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import io.tiercel.api.BulkLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

class ApiCompatibilityTest {
    @Test
    void everySignatureOfTheFirstReleaseStillExists() throws Exception {
        List<String> released = Files.readAllLines(
                Path.of(getClass().getResource("api-0.1.0.txt").toURI()));

        assertThat(released).hasSizeGreaterThan(400).isSubsetOf(ApiSignatures.listCurrentSignatures());
    }

    @Test
    void signaturesCoverGenericsExceptionsAndAbstractMethods() {
        assertThat(ApiSignatures.listSignatures(List.of(BulkLoader.class)))
                .containsExactly(
                        "io.tiercel.api.BulkLoader has abstract methods [loadAll]",
                        "io.tiercel.api.BulkLoader is extensible",
                        "io.tiercel.api.BulkLoader is interface <K extends java.lang.Object, V extends java.lang.Object>",
                        "io.tiercel.api.BulkLoader public java.util.Map<? extends K, ? extends V>"
                                + " loadAll(java.util.Set<K>) throws java.lang.Exception");
    }
}
