package io.tiercel.testkit;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Finds installed programs. */
final class Programs {
    /** Servers are often installed outside an ordinary user's PATH. */
    private static final List<String> SERVER_DIRECTORIES = List.of("/usr/sbin", "/usr/local/sbin", "/usr/libexec");

    private Programs() {}

    static Optional<Path> find(String name) {
        String[] path = System.getenv().getOrDefault("PATH", "").split(File.pathSeparator, -1);
        Stream<Path> candidates = name.contains(File.separator)
                ? Stream.of(Path.of(name))
                : Stream.concat(Arrays.stream(path), SERVER_DIRECTORIES.stream())
                        .filter(directory -> !directory.isEmpty())
                        .map(directory -> Path.of(directory, name));
        return candidates
                .filter(file -> Files.isRegularFile(file) && Files.isExecutable(file))
                .map(Path::toAbsolutePath)
                .findFirst();
    }

    /** The program that an environment variable names, if it is set. A wrong name never falls back to another. */
    static Optional<Path> namedBy(String variable) {
        String name = System.getenv().getOrDefault(variable, "").strip();
        if (name.isEmpty()) {
            return Optional.empty();
        }
        return Optional.of(find(name)
                .orElseThrow(() -> new IllegalStateException(variable + " is \"" + name
                        + "\", which is not an executable file: give the path of the server's binary, or unset it")));
    }

    static String ofThisJdk(String tool) {
        return Path.of(System.getProperty("java.home"), "bin", tool).toString();
    }
}
