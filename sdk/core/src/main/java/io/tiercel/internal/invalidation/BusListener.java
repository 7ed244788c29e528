package io.tiercel.internal.invalidation;

import static java.util.Objects.requireNonNull;

import io.tiercel.internal.concurrent.Backoff;
import io.tiercel.internal.format.BusMessage;
import io.tiercel.internal.model.InvalidationCommand;
import io.tiercel.internal.redis.Primary;
import io.tiercel.internal.redis.RedisListener;
import io.tiercel.internal.redis.RedisOnlyData;
import io.tiercel.internal.redis.RedisOp;
import java.time.Duration;
import java.util.function.Consumer;

/** Receives other nodes' commands, and has those repeated that a reconnected server or a lost version list may lack. */
public final class BusListener implements RedisListener {
    private static final Duration PROBE_INTERVAL = Duration.ofSeconds(1);

    public final JournalCheckpoints checkpoints;

    private final Invalidator invalidator;
    private final InvalidationSender sender;
    private final Recovery recovery;
    private final RedisOnlyData redisOnlyData;
    private final Backoff probeBackoff;

    public BusListener(Invalidator invalidator, InvalidationSender sender, RedisOnlyData redisOnlyData) {
        this.invalidator = invalidator;
        this.sender = sender;
        this.recovery = requireNonNull(invalidator.recovery);
        this.redisOnlyData = redisOnlyData;
        this.checkpoints = new JournalCheckpoints(sender.redis, sender.journal);
        this.probeBackoff = new Backoff(sender.redis.clock, PROBE_INTERVAL, PROBE_INTERVAL);
    }

    @Override
    public void onMessage(byte[] bytes) {
        BusMessage message = BusMessage.parse(bytes);
        if (message == null) {
            return;
        }
        boolean own = message.senderId().equals(sender.redis.getNodeId());
        long position = sender.journal.getPosition();
        for (InvalidationCommand command : message.commands()) {
            if (!own) {
                sender.journal.addCommand(command, message.publishedAt());
                sender.versions.recordReceived(command, position);
            }
            // This node applied its own commands when it sent them; their late echo would remove newer entries.
            if (!own || command.kind() == InvalidationCommand.Kind.LEASE_ENDED) {
                invalidator.dispatcher.dispatchInvalidation(command);
            }
        }
    }

    @Override
    public void beforeConnect(Primary primary, Continuity continuity, Consumer<RedisOp> server) {
        sender.journal.connectionCount.incrementAndGet();
        JournalCheckpoints.Loss loss = checkpoints.findLoss(primary, continuity, server);
        if (loss != null) {
            recovery.addLoss(loss);
            if (loss.confirmed() || continuity == Continuity.OTHER_PROCESS) {
                redisOnlyData.reportLoss(primary, loss.confirmed());
            }
        }
    }

    @Override
    public void afterConnect() {
        invalidator.retryBackoff.reset();
        recovery.resetBackoff();
    }

    /** The periodic work that must not wait behind a long clear. */
    public void runHeartbeat() {
        sender.crashMarks.renewMarks();
        recovery.renewClaim();
        if (redisOnlyData.isPresent() && probeBackoff.tryBeginAttempt()) {
            // Most writes of such data add no command, and their loss must still show in the checkpoint.
            sender.journal.advancePosition();
        }
        checkpoints.writeCheckpoints();
        sender.versions.findMissedCommands(recovery::addMissedCommands);
    }
}
