package io.tiercel.internal.value;

import static io.tiercel.internal.value.ValueFixtures.createJsonType;
import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigDecimal;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;

class ValuePropertiesTest {
    record Row(
            String text,
            double real,
            BigDecimal decimal,
            OffsetDateTime at,
            Optional<String> note,
            Set<Long> ids,
            Map<String, Float> weights,
            List<Row> children) {}

    static final class Bean {
        List<Row> rows;
    }

    private final ValueType<Row> recordType = createJsonType(Row.class);
    private final ValueType<Bean> beanType = createJsonType(Bean.class);

    @Provide
    Arbitrary<Row> rows() {
        return generateRows(generateRows(Arbitraries.just(List.of())).list().ofMaxSize(2));
    }

    private static Arbitrary<Row> generateRows(Arbitrary<List<Row>> children) {
        Arbitrary<String> text = Arbitraries.oneOf(
                        Arbitraries.integers().between(0, 0xFFFF), Arbitraries.of(0xD83D, 0xDE00, 0x22, 0x5C))
                .map(Character::toString)
                .list()
                .ofMaxSize(6)
                .map(parts -> String.join("", parts));
        Arbitrary<Integer> smallIntegers = Arbitraries.integers().between(-18, 18);
        return Combinators.combine(
                        text.injectNull(0.1),
                        Arbitraries.longs().map(Double::longBitsToDouble),
                        Combinators.combine(Arbitraries.longs(), smallIntegers).as(BigDecimal::valueOf),
                        Combinators.combine(Arbitraries.longs(), smallIntegers)
                                .as((millis, hours) ->
                                        Instant.ofEpochMilli(millis).atOffset(ZoneOffset.ofHours(hours))),
                        text.optional().injectNull(0.1),
                        Arbitraries.longs().injectNull(0.1).set().ofMaxSize(4),
                        Arbitraries.maps(
                                        text,
                                        Arbitraries.integers()
                                                .map(Float::intBitsToFloat)
                                                .injectNull(0.1))
                                .ofMaxSize(3),
                        children.injectNull(0.1))
                .as(Row::new);
    }

    @Property(seed = "1", tries = 500)
    void recordRoundTripsAndIsShared(@ForAll("rows") Row row) throws Exception {
        EncodedValue<Row> encoded = recordType.encodeAndVerify(row);
        assertThat(recordType.decode(encoded.bytes(), 0, encoded.bytes().length))
                .isEqualTo(row);
        assertThat(recordType.copyForCaller(encoded.value()))
                .isSameAs(encoded.value())
                .isEqualTo(row);
    }

    @Property(seed = "2", tries = 300)
    void beanIsUnaffectedByCallerMutations(@ForAll("rows") Row row) {
        Bean bean = new Bean();
        bean.rows = new ArrayList<>(List.of(row));
        Bean privateValue = beanType.encodeAndVerify(bean).value();
        Bean callerCopy = beanType.copyForCaller(privateValue);
        callerCopy.rows.get(0).ids().clear();
        callerCopy.rows.get(0).weights().clear();
        callerCopy.rows.clear();
        bean.rows.clear();
        assertThat(beanType.copyForCaller(privateValue).rows).containsExactly(row);
    }
}
