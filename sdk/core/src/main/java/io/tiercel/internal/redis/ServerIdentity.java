package io.tiercel.internal.redis;

import io.tiercel.internal.model.Bytes;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A server process and its replication history, from {@code INFO}. While both stay the same, the server has lost no
 * write to a restart or a failover. Both are empty if the server refuses the command.
 */
record ServerIdentity(String runId, String replicationId) {
    static ServerIdentity parseInfo(RedisOp info) {
        String text = info.getReply() instanceof byte[] bytes ? Bytes.toText(bytes) : "";
        return new ServerIdentity(findField(text, "run_id"), findField(text, "master_replid"));
    }

    private static String findField(String info, String name) {
        var field = Pattern.compile("(?m)^" + name + ":(\\w+)").matcher(info);
        return field.find() ? field.group(1) : "";
    }

    RedisListener.Continuity compareWith(@Nullable ServerIdentity previous) {
        if (runId.isEmpty()) {
            return RedisListener.Continuity.UNKNOWN;
        }
        if (previous == null || !previous.runId.equals(runId)) {
            return RedisListener.Continuity.OTHER_PROCESS;
        }
        return equals(previous) ? RedisListener.Continuity.UNINTERRUPTED : RedisListener.Continuity.UNKNOWN;
    }
}
