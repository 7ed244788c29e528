package io.tiercel.cli;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.tiercel.internal.admin.CacheAdmin;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Tests addresses, keys and names as copied from config files, logs, chats and redis-cli. No test connects. */
class InputParsingTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '§', textBlock = """
        cache.example                                   | STANDALONE cache.example:6379 0 null
        § cache.example:6380\u00A0§                     | STANDALONE cache.example:6380 0 null
        "redis://:pw@cache.example/2",                  | STANDALONE cache.example:6379 2 pw
        export REDIS_URL='redis://u:p=w@cache.example/' | STANDALONE cache.example:6379 0 p=w
        url: valkey://cache.example:1                   | STANDALONE cache.example:1 0 null
        p=w@cache.example                               | STANDALONE cache.example:6379 0 p=w
        `[::1]:7000`                                    | STANDALONE [::1]:7000 0 null
        10.0.0.1:7000@17000                             | STANDALONE 10.0.0.1:7000 0 null
        a:7000, b:7001                                  | CLUSTER a:7000,b:7001 0 null
        redis://a:7000,redis://b:7001                   | CLUSTER a:7000,b:7001 0 null
        a:26379,b:26379/mymaster/3                      | SENTINEL a:26379,b:26379 3 null
        a:26379/mymaster                                | SENTINEL a:26379 0 null
        redis+sentinel://a/mymaster                     | SENTINEL a:26379 0 null
        """)
    void parsesAddresses(String input, String expected) {
        CacheAdmin.Address address = AddressParser.parseAddress(input);

        String topology = address.mode().toUpperCase(Locale.ROOT);
        String hosts = address.hosts().stream().map(Object::toString).collect(joining(","));
        assertThat(topology + " " + hosts + " " + address.database() + " "
                        + address.login().password())
                .isEqualTo(expected.replace("[::1]", "::1"));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "http://secret@a",
                "a:99999",
                "redis://a?password=secret",
                "a:6380,password=secret,ssl=True",
                "redis://:secret%@a"
            })
    void rejectsAnInvalidAddressWithoutQuotingIt(String input) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> AddressParser.parseAddress(input))
                .withMessageStartingWith("bad Redis address")
                .withMessageNotContaining("secret");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '§', textBlock = """
        user:profile:v1:42                    |      | user:profile:v1:42
        § 12) "user:profile:v1:42" §          |      | user:profile:v1:42
        \u201Cuser:profile:v1:42\u201D,       |      | user:profile:v1:42
        user:profile:42                       |      | user:profile:v7:42
        user:profile:42                       | shop | shop:user:profile:v7:42
        shop:user:profile:42                  | shop | shop:user:profile:v7:42
        shop:item:42                          | shop | shop:shop:item:v7:42
        shop:item:v1:42                       | shop | shop:shop:item:v1:42
        Shop:v2:user:profile:v1:42            |      | Shop:v2:user:profile:v1:42
        "shop:order:v1:\\xe8\\xae\\xa2"       |      | shop:order:v1:\u8BA2
        user:mail:v1:a+b@example.com          |      | user:mail:v1:a%2Bb@example.com
        user:mail:v1:a%2bb@example.com        |      | user:mail:v1:a%2Bb@example.com
        shop:offer:v1:50% off                 |      | shop:offer:v1:50%25%20off
        shop:title:v1:north:~                 |      | shop:title:v1:north:~ shop:title:v1:north%3A%7E
        """)
    void parsesKeys(String input, String prefix, String expected) {
        EntryKey name = EntryKey.parseKeyArgument(
                Utf8.decode(TextFormat.parseKey(input)), prefix == null ? null : KeySpace.withPrefix(prefix));
        assertThat(name.listCandidateKeys(List.of(7))).map(Utf8::decode).containsExactly(expected.split(" ", -1));
    }

    @Test
    void rejectsAKeyWhosePrefixDiffersFromTheConfiguredOne() {
        assertThat(EntryKey.parseKeyArgument("blog:user:profile:v1:42", KeySpace.withPrefix("shop")))
                .isNull();
    }

    @ParameterizedTest
    @CsvSource({
        "user:profile,''",
        "user:profile:*,''",
        "user:profile:,''",
        "user:profile:v2,''",
        "user:profile:v2:*,''",
        "user:profile:v*,''",
        "shop:user:profile,shop:",
        "\"shop:user:profile:v1\",shop:"
    })
    void parsesCacheNames(String input, String prefix) {
        assertThat(EntryKey.parseCacheArgument(input, null))
                .isEqualTo(new EntryKey(new KeySpace(prefix), "user:profile", null, ""));
    }

    @ParameterizedTest
    @ValueSource(strings = {"*", "user", "user:*", "user:prof*", "User:Profile", "user:profile:v1:42"})
    void rejectsInputThatIsNotOneCacheName(String input) {
        assertThatIllegalArgumentException().isThrownBy(() -> EntryKey.parseCacheArgument(input, null));
    }

    @ParameterizedTest
    @CsvSource({"10240,10240", "10KB,10240", "10 kb,10240", "10k,10240", "1.5MiB,1572864"})
    void parsesSizes(String input, long bytes) {
        assertThat(BigKeysCommand.parseSize(input)).isEqualTo(bytes);
    }

    @Test
    void everyFormattedKeyParsesToItsOriginalBytes() {
        Random random = new Random(7);
        for (int i = 0; i < 20_000; i++) {
            byte[] key = new byte[random.nextInt(8)];
            random.nextBytes(key);
            byte[] text = Utf8.encode(new String(
                    random.ints(3, 0, i % 2 == 0 ? 0x80 : 0x2100).toArray(), 0, 3));
            for (byte[] candidate : List.of(key, text, Utf8.encode("\uFFFD"), Utf8.encode("\u2018a\u2019"))) {
                assertThat(TextFormat.formatKey(candidate)).doesNotContainPattern(TextFormat.UNSAFE_CHARACTER);
                assertThat(TextFormat.parseKey(TextFormat.formatKey(candidate))).isEqualTo(candidate);
            }
        }
    }

    @Test
    void everyEntryKeyParsesToItself() {
        Random random = new Random(7);
        for (int i = 0; i < 5000; i++) {
            int length = random.nextInt(100);
            String id = new String(
                    random.ints(length, 0, i % 2 == 0 ? 0x80 : 0x5000).toArray(), 0, length);
            byte[] key = KeySpace.withPrefix("shop").getEntryKey("user:profile", 3, CacheAdmin.escapeId(id));
            assertThat(EntryKey.parseRedisKey(Utf8.decode(key), null).listCandidateKeys(List.of()))
                    .containsExactly(key);
        }
    }
}
