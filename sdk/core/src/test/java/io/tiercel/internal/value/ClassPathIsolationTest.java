package io.tiercel.internal.value;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.fasterxml.jackson.annotation.JsonValue;
import io.tiercel.api.Codecs;
import io.tiercel.internal.key.IdFormat;
import java.lang.module.Configuration;
import java.lang.module.ModuleFinder;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.core.JsonParser;
import tools.jackson.databind.ObjectMapper;

/** Runs under class paths and module paths other than that of the tests. */
class ClassPathIsolationTest {
    public static final class StringRoundTrip implements Supplier<String> {
        @Override
        public String get() {
            return ValueType.ofCodec("a:b", String.class, Codecs.strings(), false)
                    .encodeAndVerify("text")
                    .value();
        }
    }

    @Test
    void protobufIsOptional() throws Exception {
        URL[] classPath = Stream.of(ValueType.class, getClass(), ObjectMapper.class, JsonParser.class, JsonValue.class)
                .map(type -> type.getProtectionDomain().getCodeSource().getLocation())
                .toArray(URL[]::new);
        try (URLClassLoader loader = new URLClassLoader(classPath, ClassLoader.getPlatformClassLoader())) {
            Object roundTrip = loader.loadClass(StringRoundTrip.class.getName())
                    .getConstructor()
                    .newInstance();
            assertThat(((Supplier<?>) roundTrip).get()).isEqualTo("text");
        }
    }

    @Test
    void errorNamesPackageThatIsNotOpen(@TempDir Path directory) throws Exception {
        Path descriptor =
                Files.writeString(directory.resolve("module-info.java"), "module shop { exports shop.model; }");
        Path source =
                Files.writeString(directory.resolve("Item.java"), "package shop.model; public record Item(long id) {}");
        Path classes = directory.resolve("classes");
        int status = ToolProvider.getSystemJavaCompiler()
                .run(
                        null,
                        null,
                        null,
                        "-proc:none",
                        "-d",
                        classes.toString(),
                        descriptor.toString(),
                        source.toString());
        assertThat(status).isZero();
        Configuration modules =
                ModuleLayer.boot().configuration().resolve(ModuleFinder.of(classes), ModuleFinder.of(), Set.of("shop"));
        Class<?> item = ModuleLayer.boot()
                .defineModulesWithOneLoader(modules, ClassLoader.getSystemClassLoader())
                .findLoader("shop")
                .loadClass("shop.model.Item");

        assertThatIllegalArgumentException()
                .isThrownBy(() -> ValueFixtures.createJsonType(item))
                .withMessageContaining("opens shop.model;");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> IdFormat.of("a:b", item))
                .withMessageContaining("opens shop.model;");
    }
}
