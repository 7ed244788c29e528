package io.tiercel.binlog.internal.mysql;

import com.github.shyiko.mysql.binlog.network.ServerException;
import com.github.shyiko.mysql.binlog.network.protocol.command.DumpBinaryLogCommand;
import com.github.shyiko.mysql.binlog.network.protocol.command.DumpBinaryLogGtidCommand;
import java.io.EOFException;
import java.io.IOException;
import java.time.Duration;

/** A replication connection, from which the caller pulls binlog events one at a time. */
final class BinlogStream {
    private static final Duration HEARTBEAT_INTERVAL = Duration.ofMillis(250);
    private static final int ER_MASTER_FATAL_ERROR_READING_BINLOG = 1236;
    private static final int CHECKSUM_BYTES = 4;
    private static final int FIRST_EVENT_OFFSET = 4;
    private static final int MARIADB_CAPABILITY_GTID = 4;

    /** MariaDB sends no heartbeat while it scans a file for the start position, and a file can be 1 GB. */
    private static final int SEEK_TIMEOUT_MULTIPLIER = 12;

    private final MysqlConnection connection;
    private final EventDecoder decoder;
    private final Duration timeout;
    private int checksumBytes;
    private boolean seeking = true;

    /** The server cannot stream from the position, usually because its file was purged. */
    static final class PositionLostException extends IOException {
        private static final long serialVersionUID = 1L;

        PositionLostException(ServerException cause) {
            super(cause.getMessage(), cause);
        }
    }

    BinlogStream(
            MysqlConnection connection,
            long serverId,
            BinlogPosition startPosition,
            Duration timeout,
            BinlogListener listener)
            throws IOException {
        this.connection = connection;
        this.decoder = new EventDecoder(startPosition, listener);
        this.timeout = timeout;
        requestBinlogDump(connection, serverId, startPosition);
        connection.setReadTimeout(timeout.multipliedBy(SEEK_TIMEOUT_MULTIPLIER));
    }

    /** Throws the server's error if the user lacks the privilege to read the binlog. */
    static void verifyAccess(MysqlConnection connection, long serverId, BinlogPosition startPosition)
            throws IOException {
        requestBinlogDump(connection, serverId, startPosition);
        connection.readMessage();
    }

    private static void requestBinlogDump(MysqlConnection connection, long serverId, BinlogPosition startPosition)
            throws IOException {
        // Any value declares checksum support. With NONE, events before the first format description have no checksum.
        connection.executeQuery("SET @master_binlog_checksum = 'NONE', @source_binlog_checksum = 'NONE',"
                + " @master_heartbeat_period = " + HEARTBEAT_INTERVAL.toNanos() + ", @source_heartbeat_period = "
                + HEARTBEAT_INTERVAL.toNanos());
        switch (startPosition) {
            case BinlogPosition.FileOffset offset ->
                connection.sendCommand(new DumpBinaryLogCommand(serverId, offset.file(), offset.offset()));
            case BinlogPosition.Gtids gtids
            when gtids.mariaDb() -> {
                connection.executeQuery("SET @mariadb_slave_capability = " + MARIADB_CAPABILITY_GTID
                        + ", @slave_connect_state = " + MysqlConnection.toSqlLiteral(gtids.gtidSet()));
                connection.sendCommand(new DumpBinaryLogCommand(serverId, "", FIRST_EVENT_OFFSET));
            }
            case BinlogPosition.Gtids gtids ->
                connection.sendCommand(
                        new DumpBinaryLogGtidCommand(serverId, "", FIRST_EVENT_OFFSET, gtids.parseGtidSet()));
        }
    }

    /** Blocks until the next event or heartbeat, and dispatches it to the listener. */
    void readEvent() throws IOException {
        byte[] packet;
        try {
            packet = connection.readMessage();
        } catch (ServerException e) {
            throw e.getErrorCode() == ER_MASTER_FATAL_ERROR_READING_BINLOG ? new PositionLostException(e) : e;
        }
        if (MysqlConnection.isEofPacket(packet)) {
            throw new EOFException("the server ended the binlog stream");
        }
        BinlogEvent event = new BinlogEvent(packet, 1, packet.length - 1 - checksumBytes);
        if (event.getType() == BinlogEvent.FORMAT_DESCRIPTION) {
            // The event ends with the file's checksum algorithm (0 for none) and a checksum field that is always
            // present.
            checksumBytes = packet[packet.length - CHECKSUM_BYTES - 1] == 0 ? 0 : CHECKSUM_BYTES;
        }
        decoder.processEvent(event);
        boolean heartbeat = event.getType() == BinlogEvent.HEARTBEAT || event.getType() == BinlogEvent.HEARTBEAT_V2;
        if (seeking && (heartbeat || decoder.getLatestTimestampMillis() > 0)) {
            seeking = false;
            connection.setReadTimeout(timeout);
        }
    }

    /** Returns whether the server has found the start position and is sending events. */
    boolean isStreaming() {
        return !seeking;
    }

    /** Returns whether unread bytes have arrived. */
    boolean hasBufferedInput() throws IOException {
        return connection.hasBufferedInput();
    }

    /** Returns the position after the last transaction that was completely dispatched to the listener. */
    BinlogPosition getPosition() {
        return decoder.getPosition();
    }

    /** Returns the server timestamp of the latest transaction, or 0 before the first. */
    long getLatestTimestampMillis() {
        return decoder.getLatestTimestampMillis();
    }
}
