package io.tiercel.soak;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import javax.tools.ToolProvider;

/** A copy of core in which one protection is removed, by replacing {@code original} in one source file. */
record Mutant(String path, String original, String replacement) {
    /** Loads core and the tests again, with the changed file from {@code directory} ahead of them. */
    URLClassLoader createClassLoader(Path directory) throws IOException {
        boolean script = path.endsWith(".lua");
        String relativePath = "io/tiercel/internal/" + path;
        String source = Files.readString(Path.of(script ? "src/main/resources" : "src/main/java", relativePath));
        assertThat(source).containsOnlyOnce(original);
        Path changed = directory.resolve(relativePath);
        Files.createDirectories(changed.getParent());
        Files.writeString(changed, source.replace(original, replacement));
        String classPath = System.getProperty("java.class.path");
        if (!script) {
            assertThat(ToolProvider.getSystemJavaCompiler()
                            .run(null, null, null, "-proc:none", "-cp", classPath, changed.toString()))
                    .isZero();
        }
        List<URL> urls = new ArrayList<>(List.of(directory.toUri().toURL()));
        for (String entry : classPath.split(File.pathSeparator, -1)) {
            urls.add(Path.of(entry).toUri().toURL());
        }
        return new URLClassLoader(urls.toArray(URL[]::new), new LibraryClassLoader());
    }

    /** Shares the libraries with the test's own class loader, as a native one can be loaded only once. */
    private static final class LibraryClassLoader extends ClassLoader {
        LibraryClassLoader() {
            super(null);
        }

        @Override
        protected Class<?> findClass(String name) throws ClassNotFoundException {
            if (name.startsWith("io.tiercel.") && !name.startsWith("io.tiercel.testkit.")) {
                throw new ClassNotFoundException(name);
            }
            return Mutant.class.getClassLoader().loadClass(name);
        }
    }
}
