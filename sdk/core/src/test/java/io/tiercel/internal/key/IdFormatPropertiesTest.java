package io.tiercel.internal.key;

import static org.assertj.core.api.Assertions.assertThat;

import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;

/** If every id parses back to its key, formatting is injective: no two keys share an id. */
class IdFormatPropertiesTest {
    record Leaf(String text) {}

    record Branch(Leaf leaf, String text) {}

    record Key(Branch branch, Long number, String text) {}

    private final IdFormat<String> stringFormat = IdFormat.of("a:b", String.class);
    private final IdFormat<Key> recordFormat = IdFormat.of("a:b", Key.class);

    @Provide
    Arbitrary<String> text() {
        Arbitrary<Character> anyCharacter =
                Arbitraries.integers().between(0, 0xFFFF).map(unit -> (char) unit.intValue());
        Arbitrary<Character> specialCharacters = Arbitraries.of("%:~#012Aa \n\ud83d\ude00\udb40".toCharArray());
        return Arbitraries.oneOf(anyCharacter, specialCharacters)
                .list()
                .ofMaxSize(12)
                .map(units -> {
                    StringBuilder text = new StringBuilder();
                    units.forEach(text::append);
                    return text.toString();
                });
    }

    @Provide
    Arbitrary<Key> records() {
        Arbitrary<String> text = text().injectNull(0.3);
        Arbitrary<Branch> branches =
                Combinators.combine(text.map(Leaf::new).injectNull(0.3), text).as(Branch::new);
        return Combinators.combine(branches.injectNull(0.3), Arbitraries.longs().injectNull(0.3), text)
                .as(Key::new);
    }

    @Property(seed = "1")
    void stringRoundTripsWithoutSpecialCharacters(@ForAll("text") String key) {
        String id = stringFormat.formatId(key);
        assertThat(stringFormat.parseLocalKey(id)).isEqualTo(key);
        assertThat(id).doesNotContainPattern("[:#{}*?\\[\\]\\\\\\p{Z}\\p{Cc}\\p{Cf}\\p{Cs}]");
    }

    @Property(seed = "2")
    void recordRoundTrips(@ForAll("records") Key key) {
        assertThat(recordFormat.parseLocalKey(recordFormat.formatId(key))).isEqualTo(key);
    }

    @Property(seed = "3")
    void doubleRoundTrips(@ForAll long bits) {
        IdFormat<Double> doubleFormat = IdFormat.of("a:b", Double.class);
        Double key = Double.longBitsToDouble(bits);
        assertThat(doubleFormat.parseLocalKey(doubleFormat.formatId(key))).isEqualTo(key);
    }

    @Property(seed = "4")
    void textParsesOnlyIfCanonicalId(@ForAll("text") String text) {
        Object key = stringFormat.parseLocalKey(text);
        assertThat(key == null ? text : stringFormat.formatId((String) key)).isEqualTo(text);
    }
}
