package io.tiercel.binlog.internal.mysql;

import com.github.shyiko.mysql.binlog.GtidSet;
import com.github.shyiko.mysql.binlog.MariadbGtidSet;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A binlog position between two transactions. {@code toString()} is the stored format of a checkpoint. */
sealed interface BinlogPosition {
    /** The set of executed transactions. It is valid on every server of the same replication topology. */
    record Gtids(boolean mariaDb, String gtidSet) implements BinlogPosition {
        private static final Pattern STORED_FORMAT = Pattern.compile("v1 (mariadb|mysql) gtids=([\\w:,-]*)");

        GtidSet parseGtidSet() {
            return mariaDb ? new MariadbGtidSet(gtidSet) : new GtidSet(gtidSet);
        }

        @Override
        public String toString() {
            return "v1 " + (mariaDb ? "mariadb" : "mysql") + " gtids=" + gtidSet;
        }
    }

    /** The position for MySQL without GTIDs. It is valid only on the server with {@code serverUuid}. */
    record FileOffset(String serverUuid, String file, long offset) implements BinlogPosition {
        private static final Pattern STORED_FORMAT =
                Pattern.compile("v1 mysql server=([\\w-]+) offset=(\\d{1,18}) file=(.+)");

        @Override
        public String toString() {
            return "v1 mysql server=" + serverUuid + " offset=" + offset + " file=" + file;
        }
    }

    /** Returns empty if {@code stored} is malformed or has another format version. */
    static Optional<BinlogPosition> parse(String stored) {
        Matcher offsetMatcher = FileOffset.STORED_FORMAT.matcher(stored);
        if (offsetMatcher.matches()) {
            return Optional.of(new FileOffset(
                    offsetMatcher.group(1), offsetMatcher.group(3), Long.parseLong(offsetMatcher.group(2))));
        }
        Matcher gtidMatcher = Gtids.STORED_FORMAT.matcher(stored);
        if (!gtidMatcher.matches()) {
            return Optional.empty();
        }
        try {
            Gtids position = new Gtids(gtidMatcher.group(1).equals("mariadb"), gtidMatcher.group(2));
            GtidSet _ = position.parseGtidSet();
            return Optional.of(position);
        } catch (IllegalArgumentException | IndexOutOfBoundsException e) {
            return Optional.empty();
        }
    }
}
