package io.tiercel.testkit;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.stream.Stream;

/** Working directories, all under one private root that the {@link Reaper} removes. */
final class Scratch {
    static final Path ROOT = createDirectory(Path.of(System.getProperty("java.io.tmpdir")), "tiercel-");

    private Scratch() {}

    static Path directory(String prefix) {
        Reaper.start();
        return createDirectory(ROOT, prefix);
    }

    private static Path createDirectory(Path parent, String prefix) {
        try {
            return Files.createTempDirectory(parent, prefix).toAbsolutePath();
        } catch (IOException e) {
            throw new UncheckedIOException("cannot write in " + parent + ": set java.io.tmpdir to another place", e);
        }
    }

    static Path write(Path file, String text) {
        try {
            return Files.writeString(file, text);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static void delete(Path directory) {
        if (!Files.exists(directory)) {
            return;
        }
        try (Stream<Path> files = Files.walk(directory)) {
            // What cannot be deleted now is left to the reaper.
            files.sorted(Comparator.reverseOrder())
                    .forEach(file -> file.toFile().delete());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
