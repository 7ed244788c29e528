package io.tiercel.binlog.internal.mysql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.InputStream;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BinlogPositionTest {
    private static final String SERVER_UUID = "3e11fa47-71ca-11e1-9e33-c80aa9429562";

    @Test
    void checkpointsOfFormatOneAreStillReadAndWritten() throws Exception {
        List<BinlogPosition> positions = List.of(
                new BinlogPosition.Gtids(true, "0-1-42,7-2-9"),
                new BinlogPosition.Gtids(true, ""),
                new BinlogPosition.Gtids(
                        false, SERVER_UUID + ":1-5:11,4e11fa47-71ca-11e1-9e33-c80aa9429562:1-3:batch:1-2"),
                new BinlogPosition.FileOffset(SERVER_UUID, "bin log.000007", 1543));
        try (InputStream fixture = getClass().getResourceAsStream("/checkpoints-v1.txt")) {
            List<String> stored =
                    new String(fixture.readAllBytes(), UTF_8).lines().toList();

            assertThat(stored.stream().map(line -> BinlogPosition.parse(line).orElseThrow()))
                    .isEqualTo(positions);
            assertThat(positions.stream().map(BinlogPosition::toString)).isEqualTo(stored);
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "v2 mariadb gtids=0-1-1",
                "v1 mariadb gtids=0-1",
                "v1 mysql gtids=x:1",
                "v1 mariadb gtids=0-1-1'"
            })
    void malformedCheckpointIsRejected(String stored) {
        assertThat(BinlogPosition.parse(stored)).isEmpty();
    }
}
