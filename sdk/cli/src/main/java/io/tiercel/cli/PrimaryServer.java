package io.tiercel.cli;

import io.tiercel.internal.admin.CacheAdmin;
import io.tiercel.internal.admin.CacheAdmin.PrimaryInfo;
import io.tiercel.internal.monitoring.ServerProbe;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.Protocol.Command;
import redis.clients.jedis.exceptions.JedisAccessControlException;
import redis.clients.jedis.exceptions.JedisDataException;

/** One primary, and a lazily opened plain connection to it. */
final class PrimaryServer implements ServerProbe, AutoCloseable {
    /** Replaced by each discovery, because its slots can change. */
    PrimaryInfo primary;

    private final CacheAdmin admin;
    private @Nullable Jedis jedis;

    PrimaryServer(CacheAdmin admin, PrimaryInfo primary) {
        this.admin = admin;
        this.primary = primary;
    }

    String getAddress() {
        return primary.address().toString();
    }

    Jedis getJedis() {
        if (jedis == null) {
            jedis = openConnection();
        }
        return jedis;
    }

    /** Opens a connection that the caller must close. */
    Jedis openConnection() {
        return new Jedis(admin.openConnection(primary.address()));
    }

    @Override
    public @Nullable Object execute(Command command, String... args) {
        Jedis connection = getJedis();
        try {
            return connection.sendCommand(command, args);
        } catch (JedisDataException e) {
            if (isCommandDenied(e)) {
                return null;
            }
            throw e;
        }
    }

    /** Whether {@code error} means that an ACL denies the command, or that the server has it disabled. */
    static boolean isCommandDenied(JedisDataException error) {
        return String.valueOf(error.getMessage()).matches("(?is)NOPERM.*|ERR (unknown|unsupported).*");
    }

    boolean isReplica() {
        return "replica".equals(readHelloFields(getJedis()).get("role"));
    }

    /** Returns the text fields of {@code HELLO}, which no ACL can deny; empty if the server predates the command. */
    static Map<String, String> readHelloFields(Jedis server) {
        Map<String, String> fields = new HashMap<>();
        try {
            List<?> reply = (List<?>) server.sendCommand(Command.HELLO, "2");
            for (int i = 0; i + 1 < reply.size(); i += 2) {
                if (reply.get(i + 1) instanceof byte[] value) {
                    fields.put(Utf8.decode(reply.get(i)), Utf8.decode(value));
                }
            }
        } catch (JedisDataException e) {
            if (e instanceof JedisAccessControlException || !isCommandDenied(e)) {
                throw e;
            }
        }
        return fields;
    }

    @Override
    public void close() {
        if (jedis != null) {
            jedis.close();
            jedis = null;
        }
    }
}
