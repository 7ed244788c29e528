/** Invalidates Tiercel's caches from a Canal server. */
@SuppressWarnings("requires-automatic")
module io.tiercel.canal {
    exports io.tiercel.canal;

    requires transitive io.tiercel.binlog;
    requires canal.client;
    requires canal.protocol;
    requires com.google.protobuf;
    requires org.slf4j;
}
