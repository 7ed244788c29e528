package io.tiercel.patterns;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.Timestamp;
import io.tiercel.ClientTestBase;
import io.tiercel.RedisNamespace;
import io.tiercel.api.Cache;
import io.tiercel.api.Codec;
import io.tiercel.api.Codecs;
import io.tiercel.api.ProtobufCodec;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class CodecsTest extends ClientTestBase {

    private final RedisNamespace namespace = new RedisNamespace(RedisNamespace.Topology.STANDALONE, clients);

    private <V> Cache<Long, V> createCache(Class<V> type, Codec<V> codec) {
        return namespace
                .createClient()
                .cache("any:value", Long.class, type)
                .ttl(Duration.ofHours(1))
                .codec(codec)
                .build();
    }

    private <V> void assertStoredAs(Class<V> type, Codec<V> codec, V value, byte[] bytes) {
        createCache(type, codec).put(1L, value);

        assertThat(namespace.getJedis().get(namespace.getKey("any:value:v1:1").getBytes(UTF_8)))
                .endsWith(bytes);
        assertThat(createCache(type, codec).getIfPresent(1L)).isEqualTo(value);
    }

    @Test
    void aStringIsStoredAsUtf8() {
        assertStoredAs(String.class, Codecs.strings(), "\"订单\"\n", "\"订单\"\n".getBytes(UTF_8));
    }

    @Test
    void bytesAreStoredUnchanged() {
        assertStoredAs(byte[].class, Codecs.bytes(), new byte[] {0, -1, 7}, new byte[] {0, -1, 7});
    }

    @Test
    void aMessageIsStoredInItsBinaryForm() {
        Timestamp message = Timestamp.newBuilder().setSeconds(1234).setNanos(5).build();

        assertStoredAs(
                Timestamp.class, ProtobufCodec.of(Timestamp.getDefaultInstance()), message, message.toByteArray());
    }

    @Test
    void aValueOfNoBytesIsNotAnAbsence() {
        createCache(String.class, Codecs.strings()).put(1L, "");

        assertThat(createCache(String.class, Codecs.strings()).getIfPresent(1L)).isEmpty();
    }

    @Test
    void aLoadedEntryOfAnotherCodecIsAMiss() {
        createCache(String.class, Codecs.strings()).get(1L, _ -> "Ada");

        assertThat(createCache(byte[].class, Codecs.bytes()).getIfPresent(1L)).isNull();
    }
}
