package io.tiercel.canal;

import com.alibaba.otter.canal.protocol.CanalEntry;
import com.alibaba.otter.canal.protocol.CanalEntry.EventType;
import com.google.protobuf.InvalidProtocolBufferException;
import io.tiercel.binlog.ChangeFeed;
import io.tiercel.binlog.RowChange;

/** Decodes Canal entries and adds them to a feed. */
final class EntryDecoder {
    private EntryDecoder() {}

    static void addEntry(CanalEntry.Entry entry, ChangeFeed feed) {
        try {
            switch (entry.getEntryType()) {
                case ROWDATA -> addRowData(entry, feed);
                case TRANSACTIONEND -> feed.statement("", toTransactionEndSql(entry));
                default -> {} // Transaction starts, heartbeats and GTIDs.
            }
        } catch (InvalidProtocolBufferException e) {
            feed.unknownRows("an entry from Canal could not be decoded");
        }
    }

    private static String toTransactionEndSql(CanalEntry.Entry entry) throws InvalidProtocolBufferException {
        return CanalEntry.TransactionEnd.parseFrom(entry.getStoreValue()).getPropsList().stream()
                .filter(property -> property.getKey().equals("XA_XID"))
                .map(xid -> "XA END " + xid.getValue())
                .findAny()
                .orElse("COMMIT");
    }

    private static void addRowData(CanalEntry.Entry entry, ChangeFeed feed) throws InvalidProtocolBufferException {
        CanalEntry.RowChange change = CanalEntry.RowChange.parseFrom(entry.getStoreValue());
        EventType type = change.getEventType();
        if (change.getRowDatasCount() > 0) {
            for (CanalEntry.RowData row : change.getRowDatasList()) {
                feed.add(new RowChange(
                        entry.getHeader().getSchemaName(),
                        entry.getHeader().getTableName(),
                        type == EventType.INSERT ? null : new CanalRow(row.getBeforeColumnsList()),
                        type == EventType.DELETE ? null : new CanalRow(row.getAfterColumnsList())));
            }
        } else if (type != EventType.QUERY || change.getIsDdl()) {
            // A non-DDL QUERY entry only annotates the row entries that follow it.
            feed.statement(change.getDdlSchemaName(), change.getSql());
        }
    }
}
