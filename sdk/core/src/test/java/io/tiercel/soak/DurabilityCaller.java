package io.tiercel.soak;

import io.tiercel.api.Invalidation;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.SplittableRandom;

/**
 * One thread's sessions and queued rows. No other thread writes them, so it knows what each may hold: at least its last
 * acknowledged write, and at most its last attempted one.
 */
final class DurabilityCaller {
    private static final int SESSION_COUNT = 200;
    private static final int ROW_COUNT = 2000;

    private final int index;
    private final Queue<String> violations;
    private final Session[] sessions = new Session[SESSION_COUNT];
    private final Map<Integer, Versions> rows = new HashMap<>();
    private final Set<Integer> changedRowKeys = new HashSet<>();
    private final List<String> signedOutTokens = new ArrayList<>();
    private long tokenCount;

    /** Whether Redis loses writes in this round, so that reads may go back. Sign-outs and queued writes must hold. */
    boolean expectsLoss;

    /** -1 stands for no value. */
    private static class Versions {
        long acknowledged = -1;
        long attempted;

        /** The last one whose invalidation is known to have reached Redis. */
        long visible;
    }

    private static final class Session extends Versions {
        final String token;

        Session(String token) {
            this.token = token;
        }
    }

    DurabilityCaller(int index, Queue<String> violations) {
        this.index = index;
        this.violations = violations;
        Arrays.setAll(sessions, _ -> createSession());
    }

    private Session createSession() {
        return new Session("token-" + index + "-" + ++tokenCount);
    }

    <V> void callSession(DurabilityNode<V> node, SplittableRandom random) {
        int slot = random.nextInt(SESSION_COUNT);
        Session session = sessions[slot];
        int kind = random.nextInt(1000);
        if (session.acknowledged < 0 || kind < 10) {
            node.sessions.put(session.token, node.createValue(++session.attempted));
            session.acknowledged = session.attempted;
        } else if (kind < 20) {
            long next = ++session.attempted;
            node.sessions.compute(session.token, (_, current) -> {
                checkRange("a session's edit", node.getVersion(current), session.acknowledged, next - 1);
                return node.createValue(next);
            });
            session.acknowledged = next;
        } else if (kind < 25) {
            sessions[slot] = createSession();
            if (kind < 23) {
                node.sessions.remove(session.token);
            } else {
                checkRange(
                        "a session's removal",
                        node.getVersion(node.sessions.getAndRemove(session.token)),
                        session.acknowledged,
                        session.attempted);
            }
            signedOutTokens.add(session.token);
        } else {
            // L1 may be behind, but it never has a live session as absent.
            checkRange(
                    "a session's read",
                    node.getVersion(node.sessions.getIfPresent(session.token)),
                    1,
                    session.attempted);
        }
    }

    <V> void callQueue(DurabilityNode<V> node, SplittableRandom random) {
        // Some rows are written constantly, and most so rarely that no later write hides a lost one.
        int key = index * ROW_COUNT + random.nextInt(random.nextBoolean() ? 5 : ROW_COUNT);
        Versions row = rows.computeIfAbsent(key, _ -> new Versions());
        if (random.nextBoolean()) {
            checkRange("a queued row's read", node.getVersion(node.queued.get(key)), row.visible, row.attempted);
            return;
        }
        changedRowKeys.add(key);
        Invalidation result = node.queued.put(key, node.createValue(++row.attempted));
        row.acknowledged = row.attempted;
        row.visible = result == Invalidation.DONE ? row.attempted : row.visible;
    }

    private void checkRange(String call, long version, long min, long max) {
        if ((version < min && !expectsLoss) || version > max) {
            violations.add(call + " found version " + version + " instead of " + min + " to " + max);
        }
    }

    /** Checks everything once all nodes are healthy and the queue is empty. */
    <V> void checkFinalState(DurabilityNode<V> node, QueuedTable table) throws SQLException {
        for (Session session : sessions) {
            long version = node.getVersion(node.sessions.compute(session.token, (_, current) -> current));
            checkRange("the final read of a session", version, session.acknowledged, session.attempted);
            session.acknowledged = version;
        }
        signedOutTokens.stream()
                .filter(token -> node.sessions.getAndRemove(token) != null)
                .forEach(token -> violations.add("a signed-out session is back: " + token));
        signedOutTokens.clear();
        for (int key : changedRowKeys) {
            long version = table.readVersion(key);
            if (version < rows.get(key).acknowledged) {
                violations.add("an acknowledged write is lost: row " + key + " has version " + version + " instead of "
                        + rows.get(key).acknowledged);
            }
        }
        changedRowKeys.clear();
    }
}
