import org.jspecify.annotations.NullMarked;

/** Tiercel: a multi-level cache of Caffeine, Redis and your database loader. */
@NullMarked
@SuppressWarnings({"requires-automatic", "requires-transitive-automatic"})
module io.tiercel {
    exports io.tiercel;
    exports io.tiercel.api;

    // A ranking's places and the warm-up's sample are stored as JSON.
    opens io.tiercel.api to
            tools.jackson.databind;
    opens io.tiercel.internal.value to
            tools.jackson.databind;

    requires transitive java.sql;
    requires transitive micrometer.core;
    requires transitive org.jspecify;
    requires transitive redis.clients.jedis;
    requires transitive redisson;
    requires transitive tools.jackson.databind;
    requires static com.google.protobuf;
    requires static context.propagation;
    requires com.github.benmanes.caffeine;
    requires com.github.luben.zstd_jni;
    requires dev.failsafe.core;
    requires jdk.unsupported;
    requires org.slf4j;

    // Jedis and Redisson are automatic modules, which cannot say that they need these.
    requires com.google.gson;
    requires io.netty.common;
    requires io.netty.handler;
    requires io.netty.resolver.dns;
    requires java.management;
    requires java.naming;
    requires jdk.net;
    requires org.apache.commons.pool2;
    requires org.json;
    requires org.yaml.snakeyaml;
}
