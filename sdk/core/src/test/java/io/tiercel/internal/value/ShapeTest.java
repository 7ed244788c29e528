package io.tiercel.internal.value;

import static io.tiercel.internal.value.ValueFixtures.createJsonType;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import io.tiercel.api.Codecs;
import io.tiercel.api.TypeToken;
import java.lang.reflect.Type;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ShapeTest {
    record User(long id, String name) {}

    record Reordered(String name, long id) {}

    record Added(long id, String name, String email) {}

    record Renamed(long id, String title) {}

    record Retyped(int id, String name) {}

    record RenamedInJson(long id, @JsonProperty("n") String name) {}

    record Swapped(
            @JsonProperty("b") String a, @JsonProperty("a") String b) {}

    record Unswapped(String a, String b) {}

    enum Two {
        A,
        B
    }

    enum Three {
        A,
        B,
        C
    }

    @JsonTypeInfo(use = JsonTypeInfo.Id.NAME)
    @JsonSubTypes(@JsonSubTypes.Type(value = Before.class, name = "x"))
    interface Old {}

    record Before(int a) implements Old {}

    @JsonTypeInfo(use = JsonTypeInfo.Id.NAME)
    @JsonSubTypes(@JsonSubTypes.Type(value = After.class, name = "x"))
    interface New {}

    record After(long a) implements New {}

    record Tree<T>(T content, Map<String, List<Tree<T>>> children, Instant at) {}

    @Test
    void everyChangeAtAnyDepthChangesShape() {
        Stream<Type> types = Stream.of(
                User.class,
                Added.class,
                Renamed.class,
                Retyped.class,
                RenamedInJson.class,
                Swapped.class,
                Unswapped.class,
                Old.class,
                New.class,
                new TypeToken<Tree<User>>() {}.type(),
                new TypeToken<Tree<Added>>() {}.type(),
                new TypeToken<Tree<Two>>() {}.type(),
                new TypeToken<Tree<Three>>() {}.type());
        assertThat(types.map(type -> createJsonType(type).getShape())).doesNotHaveDuplicates();
    }

    @Test
    void shapeIgnoresFieldOrderAndClassName() {
        assertThat(createJsonType(Reordered.class).getShape())
                .isEqualTo(createJsonType(User.class).getShape());
    }

    @Test
    void shapeDependsOnCodec() {
        assertThat(ValueType.ofCodec("a:b", String.class, Codecs.strings(), false)
                        .getShape())
                .isNotEqualTo(createJsonType(String.class).getShape());
    }

    /** If these change, every stored entry becomes a miss after an upgrade. */
    @Test
    void shapesAreStableAcrossJvmsAndReleases() {
        assertThat(List.of(
                        createJsonType(new TypeToken<Tree<Two>>() {}.type()).getShape(),
                        createJsonType(Old.class).getShape()))
                .containsExactly(354000527, 1643746744);
    }
}
