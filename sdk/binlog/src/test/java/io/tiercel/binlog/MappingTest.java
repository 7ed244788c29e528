package io.tiercel.binlog;

import static org.assertj.core.api.Assertions.assertThat;

import io.tiercel.api.Cache;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.sql.Connection;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Row changes invalidate exactly the mapped keys. */
class MappingTest extends BinlogTestBase {
    record Line(long order, int number) {}

    @Test
    void bothRowImagesInvalidateKeysAndTags() throws Exception {
        executeSql("CREATE TABLE users (id BIGINT PRIMARY KEY, email VARCHAR(50), team BIGINT)");
        executeSql("INSERT INTO users VALUES (1, 'a@x', 10), (2, 'b@x', 20), (3, NULL, NULL)");
        CacheProbe<Long> byId = createProbe(1L, 2L, 3L, 4L);
        CacheProbe<String> byEmail = new CacheProbe<>(client, String.class, "a@x", "b@x", "c@x");
        CacheProbe<Long> teams = createProbe(10L, 20L, 30L);
        startReader(
                mapTable("users")
                        .key(byId.cache, row -> row.getLong("ID"))
                        .key(byEmail.cache, row -> row.getString("email"))
                        .tag(row -> "of:" + row.getLong("team"), teams.cache),
                byId,
                byEmail,
                teams);

        executeAndAwaitReader("UPDATE users SET email = 'c@x', team = 30 WHERE id = 1");
        assertThat(byId.findAndReloadInvalidatedKeys()).containsExactly(1L);
        assertThat(byEmail.findAndReloadInvalidatedKeys()).containsExactly("a@x", "c@x");
        assertThat(teams.findAndReloadInvalidatedKeys()).containsExactly(10L, 30L);

        executeAndAwaitReader("UPDATE users SET id = 4 WHERE id = 3");
        assertThat(byId.findAndReloadInvalidatedKeys()).containsExactly(3L, 4L);
        assertThat(byEmail.findAndReloadInvalidatedKeys()).isEmpty();

        executeAndAwaitReader("DELETE FROM users WHERE id = 2");
        assertThat(byId.findAndReloadInvalidatedKeys()).containsExactly(2L);
        assertThat(byEmail.findAndReloadInvalidatedKeys()).containsExactly("b@x");

        executeAndAwaitReader("BEGIN", "DELETE FROM users", "ROLLBACK");
        assertThat(byId.findAndReloadInvalidatedKeys()).isEmpty();
        assertThat(countNewClears()).isZero();
    }

    @Test
    void shardsShareCompositeKeyAndNewShardIsDetected() throws Exception {
        executeSql("CREATE TABLE lines_0 (o BIGINT, n INT, PRIMARY KEY (o, n))", "CREATE TABLE lines_old LIKE lines_0");
        CacheProbe<Line> lines = new CacheProbe<>(client, Line.class, new Line(1, 1), new Line(1, 2), new Line(2, 1));
        startReader(mapTable("lines_#").key(lines.cache, row -> new Line(row.getLong("o"), row.getInt("n"))), lines);

        executeAndAwaitReader("INSERT INTO lines_0 VALUES (1, 2)", "INSERT INTO lines_old VALUES (1, 1)");
        assertThat(lines.findAndReloadInvalidatedKeys()).containsExactly(new Line(1, 2));

        executeAndAwaitReader("CREATE TABLE lines_17 (n INT, o BIGINT)", "INSERT INTO lines_17 VALUES (1, 2)");
        assertThat(lines.findAndReloadInvalidatedKeys()).containsExactly(new Line(2, 1));
        assertThat(countNewClears()).isZero();
    }

    @Test
    void insertInvalidatesCachedAbsenceAndUpdatesBloomFilter() throws Exception {
        executeSql("CREATE TABLE users (id BIGINT PRIMARY KEY, name TEXT)");
        Cache<Long, String> plain = client.cache(schema + ":plain", Long.class, String.class)
                .ttl(Duration.ofHours(1))
                .absentTtl(Duration.ofHours(1))
                .loader(this::loadName)
                .build();
        Cache<Long, String> filtered = client.cache(schema + ":filtered", Long.class, String.class)
                .ttl(Duration.ofHours(1))
                .bloomFilter(1000, 0.0001, Stream::empty)
                .loader(this::loadName)
                .build();
        startReader(mapTable("users").key(plain, row -> row.getLong("id")).key(filtered, row -> row.getLong("id")));
        filtered.bloomFilter().rebuild();
        assertThat(plain.get(7L)).isNull();
        assertThat(filtered.get(7L)).isNull();

        executeAndAwaitReader("SET sql_log_bin = 0", "INSERT INTO users VALUES (8, 'unlogged')", "SET sql_log_bin = 1");
        executeAndAwaitReader("INSERT INTO users VALUES (7, 'Ada')");

        assertThat(plain.get(7L)).isEqualTo("Ada");
        assertThat(filtered.get(7L)).isEqualTo("Ada");
        assertThat(filtered.get(8L)).as("the Bloom filter is active").isNull();
    }

    private String loadName(long id) throws Exception {
        try (Connection loaderConnection = openConnection()) {
            return queryValue(loaderConnection, "SELECT name FROM users WHERE id = " + id);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"MINIMAL", "FULL"})
    void decodedColumnsEqualQueryResults(String metadata) throws Exception {
        setGlobal("binlog_row_metadata", metadata);
        UUID endsInZeros = UUID.fromString("123e4567-e89b-12d3-a456-426614170000");
        executeSql(
                "CREATE TABLE `größen` (t TINYINT UNSIGNED, s SMALLINT UNSIGNED, m MEDIUMINT UNSIGNED, i INT UNSIGNED,"
                        + " b BIGINT UNSIGNED, neg MEDIUMINT, bin BINARY(16), vbin VARBINARY(9),"
                        + " latin VARCHAR(9) CHARSET latin1,"
                        + " gb CHAR(9) CHARSET gbk, `émoji` TEXT, wide VARCHAR(9) CHARSET utf16, e ENUM('x','it''s,'),"
                        + " price DECIMAL(9,2), d DATE, dt DATETIME(6), ts TIMESTAMP(3) NULL, y YEAR, flag BIT(1),"
                        + " nothing INT, j JSON, u " + (SharedServers.DATABASE.isMysql() ? "CHAR(36))" : "UUID)"));
        List<List<Object>> decodedRows = new CopyOnWriteArrayList<>();
        startReader(mapTable("größen").key(createProbe().cache, row -> {
            decodedRows.add(Arrays.asList(
                    row.getInt("t"),
                    row.getInt("s"),
                    row.getInt("m"),
                    row.getLong("i"),
                    row.getBigInteger("b"),
                    row.getInt("neg"),
                    row.getUuid("bin"),
                    HexFormat.of().formatHex(row.getBytes("vbin")),
                    row.getString("latin"),
                    row.getString("gb"),
                    row.getString("émoji"),
                    row.getString("wide"),
                    row.getString("e"),
                    row.getDecimal("price"),
                    row.getDate("d"),
                    row.getDateTime("dt"),
                    row.getInstant("ts"),
                    row.getInt("y"),
                    row.getBoolean("flag"),
                    row.getLong("nothing"),
                    row.getUuid("u")));
            return null;
        }));

        executeAndAwaitReader(
                "SET time_zone = '+08:00'",
                "INSERT INTO `größen` VALUES (255, 65535, 16777215, 4294967295, 18446744073709551615, -1,"
                        + " X'123e4567e89b12d3a456426614170000', X'ff00', 'café €', '订单', '😀', 'é', 'it''s,', 1.5,"
                        + " '1960-02-29', '2024-02-29 23:59:59.000001', '2024-01-01 08:00:00.5', 2024, 1, NULL, '{}',"
                        + " '" + endsInZeros + "')");

        assertThat(decodedRows).as(getLogOutput()).hasSize(1);
        assertThat(decodedRows.get(0))
                .containsExactly(
                        255,
                        65535,
                        16777215,
                        4294967295L,
                        new BigInteger("18446744073709551615"),
                        -1,
                        endsInZeros,
                        "ff00",
                        "café €",
                        "订单",
                        "😀",
                        "é",
                        "it's,",
                        new BigDecimal("1.50"),
                        LocalDate.of(1960, 2, 29),
                        LocalDateTime.parse("2024-02-29T23:59:59.000001"),
                        Instant.parse("2024-01-01T00:00:00.5Z"),
                        2024,
                        true,
                        null,
                        endsInZeros);
    }

    @Test
    void rowLargerThanOnePacketIsDecoded() throws Exception {
        executeSql("CREATE TABLE files (id BIGINT PRIMARY KEY, body LONGBLOB)");
        executeSql("INSERT INTO files VALUES (1, REPEAT('a', 9000000))");
        CacheProbe<Long> files = createProbe(1L, 2L);
        startReader(mapTable("files").key(files.cache, row -> row.getLong("id")), files);

        executeAndAwaitReader("UPDATE files SET body = REPEAT('b', 9000000)");

        assertThat(files.findAndReloadInvalidatedKeys()).containsExactly(1L);
    }
}
