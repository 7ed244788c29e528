package io.tiercel.internal.value;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.reflect.Type;

/** Helpers for the tests of this package. */
final class ValueFixtures {
    private ValueFixtures() {}

    static <V> ValueType<V> createJsonType(Type type) {
        return ValueType.ofJson("shop:item", type, null, false);
    }

    /** Encodes a value on one node, then decodes it on another from a nonzero offset, and copies it for a caller. */
    static <V> V roundTripToOtherNode(Type type, V value) throws Exception {
        ValueType<V> writerType = createJsonType(type);
        ValueType<V> readerType = createJsonType(type);
        assertThat(readerType.getShape()).isEqualTo(writerType.getShape());
        byte[] bytes = writerType.encodeAndVerify(value).bytes();
        byte[] entry = new byte[bytes.length + 9];
        System.arraycopy(bytes, 0, entry, 5, bytes.length);
        return readerType.copyForCaller(readerType.decode(entry, 5, bytes.length));
    }

    static <V> V roundTripToOtherNode(V value) throws Exception {
        return roundTripToOtherNode(value.getClass(), value);
    }
}
