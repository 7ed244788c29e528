package io.tiercel.cli;

import java.util.List;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.Pipeline;
import redis.clients.jedis.Response;
import redis.clients.jedis.exceptions.JedisDataException;
import redis.clients.jedis.exceptions.JedisRedirectionException;

/** Runs one command for each of many keys on one server, in one round trip. */
final class Pipelines {
    private Pipelines() {}

    /** A reply is null if its key has moved to another primary or changed its type since the scan returned it. */
    static <T> List<@Nullable T> executePerKey(
            PrimaryServer server, List<byte[]> keys, BiFunction<Pipeline, byte[], Response<T>> command) {
        Pipeline pipeline = server.getJedis().pipelined();
        List<Response<T>> responses =
                keys.stream().map(key -> command.apply(pipeline, key)).toList();
        pipeline.sync();
        return responses.stream().<@Nullable T>map(Pipelines::getReplyOrNull).toList();
    }

    private static <T> @Nullable T getReplyOrNull(Response<T> response) {
        try {
            return response.get();
        } catch (JedisDataException e) {
            if (e instanceof JedisRedirectionException
                    || String.valueOf(e.getMessage()).startsWith("WRONGTYPE")) {
                return null;
            }
            throw e;
        }
    }
}
