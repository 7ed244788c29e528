package io.tiercel.internal.value;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import com.google.protobuf.Struct;
import com.google.protobuf.Value;
import io.tiercel.api.CacheException;
import io.tiercel.api.Codec;
import io.tiercel.api.Codecs;
import io.tiercel.api.ProtobufCodec;
import java.nio.ByteBuffer;
import org.junit.jupiter.api.Test;

class CustomCodecTest {
    @Test
    void bytesAreNotSharedWithLoaderOrCaller() {
        ValueType<byte[]> type = ValueType.ofCodec("a:b", byte[].class, Codecs.bytes(), false);
        byte[] loaded = {1};
        EncodedValue<byte[]> encoded = type.encodeAndVerify(loaded);
        loaded[0] = 2;
        type.copyForCaller(encoded.value())[0] = 3;
        assertThat(encoded.bytes()).containsExactly(1);
        assertThat(type.copyForCaller(encoded.value())).containsExactly(1);
    }

    @Test
    void rejectsLossyEncoding() {
        ValueType<String> type = ValueType.ofCodec("a:b", String.class, Codecs.strings(), false);
        assertThat(type.encodeAndVerify("订单").value()).isEqualTo("订单");
        assertThatExceptionOfType(CacheException.class).isThrownBy(() -> type.encodeAndVerify("\ud800"));
    }

    @Test
    void wrappingCodecStillYieldsPrivateValues() {
        Codec<ByteBuffer> wrappingCodec = new Codec<>() {
            @Override
            @SuppressWarnings("ByteBufferBackingArray")
            public byte[] encode(ByteBuffer value) {
                return value.array();
            }

            @Override
            public ByteBuffer decode(byte[] bytes, int offset, int length) {
                return ByteBuffer.wrap(bytes, offset, length);
            }
        };
        ValueType<ByteBuffer> type = ValueType.ofCodec("a:b", ByteBuffer.class, wrappingCodec, false);
        ByteBuffer privateValue =
                type.encodeAndVerify(ByteBuffer.wrap(new byte[] {1})).value();
        type.copyForCaller(privateValue).put(0, (byte) 2);
        assertThat(type.copyForCaller(privateValue).get(0)).isEqualTo((byte) 1);
        assertThat(wrappingCodec.format()).isEqualTo(CustomCodecTest.class.getName());
    }

    @Test
    void protobufMessagesAreSharedAndFormatListsFields() throws Exception {
        Codec<Struct> codec = ProtobufCodec.of(Struct.getDefaultInstance());
        ValueType<Struct> type = ValueType.ofCodec("a:b", Struct.class, codec, false);
        Struct message = Struct.newBuilder()
                .putFields("a", Value.newBuilder().setNumberValue(1).build())
                .build();
        EncodedValue<Struct> encoded = type.encodeAndVerify(message);
        assertThat(type.shared).isTrue();
        assertThat(Struct.parseFrom(encoded.bytes())).isEqualTo(message).isEqualTo(encoded.value());
        assertThat(type.encodeAndVerify(Struct.getDefaultInstance()).bytes()).isEmpty();
        assertThat(codec.format()).contains("google.protobuf.Value.number_value=2 optional DOUBLE", "NULL_VALUE=0");
    }
}
