package io.tiercel.binlog.internal.mysql;

import static org.assertj.core.api.Assertions.assertThat;

import io.tiercel.binlog.internal.cdc.TableName;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tests events that a real server cannot be configured to send. */
class EventDecoderTest implements BinlogListener {
    private final List<String> callbacks = new ArrayList<>();
    private final EventDecoder decoder = new EventDecoder(new BinlogPosition.Gtids(true, "0-1-4"), this);

    private void sendEvent(int type, int flags, byte... body) throws IOException {
        ByteBuffer bytes =
                ByteBuffer.allocate(BinlogEvent.HEADER_BYTES + body.length).order(ByteOrder.LITTLE_ENDIAN);
        bytes.putInt(1)
                .put((byte) type)
                .putInt(1)
                .putInt(bytes.capacity())
                .putInt(0)
                .putShort((short) flags);
        decoder.processEvent(new BinlogEvent(bytes.put(body).array(), 0, bytes.capacity()));
    }

    @ParameterizedTest
    @ValueSource(
            ints = {
                26,
                99,
                BinlogEvent.QUERY,
                BinlogEvent.TABLE_MAP,
                BinlogEvent.WRITE_ROWS,
                BinlogEvent.TRANSACTION_PAYLOAD
            })
    void incidentOrUnknownOrCorruptEventAffectsEveryTable(int type) throws IOException {
        sendEvent(type, 0, (byte) 1, (byte) 2);
        assertThat(callbacks).containsExactly("onUnknownRows null");
    }

    @Test
    void unknownEventWithIgnorableFlagIsSkipped() throws IOException {
        sendEvent(99, 0x80);
        assertThat(callbacks).isEmpty();
    }

    @Test
    void positionAdvancesOnlyAfterCompleteTransaction() throws IOException {
        byte[] gtid = new byte[19];
        gtid[0] = 5;
        sendEvent(BinlogEvent.MARIADB_GTID, 0, gtid);
        assertThat(decoder.getPosition()).isEqualTo(new BinlogPosition.Gtids(true, "0-1-4"));
        sendEvent(BinlogEvent.XID, 0);
        assertThat(decoder.getPosition()).isEqualTo(new BinlogPosition.Gtids(true, "0-1-5"));
    }

    @Override
    public boolean onTableMap(TableName table, long tableId) {
        return true;
    }

    @Override
    public void onRowChange(TableName table, RowImage before, RowImage after) {
        callbacks.add("onRowChange");
    }

    @Override
    public void onStatement(String schema, String sql) {
        callbacks.add(sql);
    }

    @Override
    public void onUnknownRows(TableName table, String reason) {
        callbacks.add("onUnknownRows " + table);
    }

    @Override
    public void onTransactionEnd() {}

    @Override
    public void onHeartbeat() {}
}
