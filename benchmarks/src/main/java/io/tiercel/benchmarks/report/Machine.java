package io.tiercel.benchmarks.report;

import io.tiercel.testkit.RedisServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import redis.clients.jedis.Jedis;

/** The hardware and software that the figures come from. */
final class Machine {
    private Machine() {}

    static String describe() throws IOException {
        Path cpuInfo = Path.of("/proc/cpuinfo");
        String cpu = field(
                Files.isReadable(cpuInfo) ? Files.readString(cpuInfo) : "",
                "model name",
                System.getProperty("os.arch"));
        try (RedisServer redis = RedisServer.start();
                Jedis jedis = redis.connect()) {
            String info = jedis.info("server");
            String server = info.contains("valkey_version") ? "Valkey " : "Redis ";
            return Runtime.getRuntime().availableProcessors() + " cores (" + cpu + "), " + System.getProperty("os.name")
                    + ", Java " + System.getProperty("java.version") + ", " + server
                    + field(info, "valkey_version", field(info, "redis_version", "")) + " on loopback.";
        }
    }

    private static String field(String text, String name, String otherwise) {
        Matcher line = Pattern.compile("(?m)^" + name + "\\s*:(.*)$").matcher(text);
        return line.find() ? line.group(1).strip() : otherwise;
    }
}
