/** Invalidates Tiercel's caches from the binlog of MySQL or MariaDB. */
@SuppressWarnings({"requires-automatic", "module"})
module io.tiercel.binlog {
    exports io.tiercel.binlog;
    exports io.tiercel.binlog.internal.cdc to
            io.tiercel.canal;

    requires transitive io.tiercel;
    requires com.github.luben.zstd_jni;
    requires mysql.binlog.connector.java;
    requires org.slf4j;
}
