package io.tiercel.internal.monitoring;

import io.tiercel.internal.model.Bytes;
import io.tiercel.internal.redis.Primary;
import io.tiercel.internal.redis.RedisOp;
import io.tiercel.internal.redis.RedisRouter;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.Protocol.Command;

/** Runs diagnostic commands on one server. Managed services and ACLs reject some of them, which is not an outage. */
@FunctionalInterface
public interface ServerProbe {
    /** Returns the reply, or null if the server rejects {@code command}. Throws if the server is unreachable. */
    @Nullable
    Object execute(Command command, String... args);

    /** Returns a probe that uses a client's connections, and throws {@link io.tiercel.api.UnavailableException}. */
    static ServerProbe of(RedisRouter redis, Primary primary) {
        return (command, args) -> {
            byte[][] rawArgs = Arrays.stream(args).map(Bytes::of).toArray(byte[][]::new);
            RedisOp firstAttempt = redis.executeOn(primary, RedisOp.keyless(command, rawArgs));
            if (!firstAttempt.isFailed()) {
                return firstAttempt.getReply();
            }
            // The command counts as rejected only if it fails again on a server that responds to TIME.
            redis.executeOn(primary, RedisOp.keyless(Command.TIME)).requireReply();
            return redis.executeOn(primary, RedisOp.keyless(command, rawArgs)).getReply();
        };
    }
}
