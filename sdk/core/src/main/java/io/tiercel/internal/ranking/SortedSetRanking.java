package io.tiercel.internal.ranking;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.tiercel.api.Cache;
import io.tiercel.api.Ranking;
import io.tiercel.api.UnavailableException;
import io.tiercel.internal.model.Bytes;
import io.tiercel.internal.model.Checks;
import io.tiercel.internal.model.ClientState;
import io.tiercel.internal.redis.RedisOp;
import io.tiercel.internal.redis.RedisRouter;
import io.tiercel.internal.redis.Script;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.OptionalDouble;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.Protocol.Command;

/** A ranking in a sorted set. Its leaders are an entry of an ordinary cache, which is loaded from that set. */
public record SortedSetRanking(
        String name,
        Checks checks,
        RankingPeriods periods,
        Cache<Top, List<Place>> leaders,
        RedisRouter redis,
        RankingExpiry expiry,
        ClientState clientState)
        implements Ranking {
    private static final Script MEMBER_COMMAND = new Script("ranking-prelude", "ranking-member");
    private static final int MAX_LEADERS = 10_000;
    private static final int MAX_MEMBER_LENGTH = 4096;

    /** Beyond this a double no longer represents every whole number. */
    private static final double MAX_AMOUNT = 0x1p53;

    public record Top(String period, int count) {}

    @Override
    public double increment(String member, double amount) {
        if (!(Math.abs(amount) <= MAX_AMOUNT)) {
            throw checks.rejectArgument("amount is " + amount + "; give a number within 2^53 of zero");
        }
        RankingPeriods.Period period = getPeriod();
        byte[] key = getKey(period.name());
        RedisOp increment = executeForMember(key, Command.ZINCRBY, member, amount, period.ttlMillis());
        return parseScore(requireNonNull(unwrapReply(key, increment)));
    }

    @Override
    public OptionalDouble score(String member) {
        Object score = readMember(Command.ZSCORE, member);
        return score == null ? OptionalDouble.empty() : OptionalDouble.of(parseScore(score));
    }

    @Override
    public OptionalLong rank(String member) {
        return readMember(Command.ZREVRANK, member) instanceof Long index
                ? OptionalLong.of(index + 1)
                : OptionalLong.empty();
    }

    @Override
    public boolean remove(String member) {
        byte[] key = getKey(getPeriod().name());
        return Objects.equals(unwrapReply(key, executeForMember(key, Command.ZREM, member, 0, 0)), 1L);
    }

    /** A read that failed, as at the start of a stall, is sent once more. */
    private @Nullable Object readMember(Command command, String member) {
        byte[] key = getKey(getPeriod().name());
        RedisOp read = executeForMember(key, command, member, 0, 0);
        return unwrapReply(key, read.isFailed() ? executeForMember(key, command, member, 0, 0) : read);
    }

    /** Only {@code ZINCRBY} uses {@code amount} and {@code ttlMillis}. */
    private RedisOp executeForMember(byte[] key, Command command, String member, double amount, long ttlMillis) {
        byte[][] args = {command.getRaw(), encodeMember(member), Bytes.of(Double.toString(amount)), Bytes.of(ttlMillis)
        };
        awaitReachable(key);
        return redis.execute(RedisOp.perKey(MEMBER_COMMAND, key, args));
    }

    /** Returns the command's own reply, after it has deferred the expiry of a set that the script found large. */
    private @Nullable Object unwrapReply(byte[] key, RedisOp op) {
        List<?> reply = op.requireList();
        if (Objects.equals(reply.get(1), 1L)) {
            expiry.deferExpiry(key);
        }
        return reply.get(0);
    }

    @Override
    public List<Place> top(int count) {
        if (count < 1 || count > MAX_LEADERS) {
            throw checks.rejectArgument("count is " + count + "; give from 1 to " + MAX_LEADERS);
        }
        return requireNonNull(leaders.get(new Top(getPeriod().name(), count), this::readLeaders));
    }

    private List<Place> readLeaders(Top top) {
        byte[] key = getKey(top.period);
        awaitReachable(key);
        expiry.checkSet(key);
        byte[][] args = {key, Bytes.of(0), Bytes.of(top.count - 1), Bytes.of("WITHSCORES")};
        // RESP2 gives one flat list, and RESP3, which the application's own Jedis may use, a list of pairs.
        var reply = redis.execute(RedisOp.command(Command.ZREVRANGE, args)).requireList().stream()
                .flatMap(item -> item instanceof List<?> pair ? pair.stream() : Stream.of(item))
                .iterator();
        List<Place> places = new ArrayList<>();
        while (reply.hasNext()) {
            places.add(new Place(places.size() + 1, Bytes.toText(reply.next()), parseScore(reply.next())));
        }
        return places;
    }

    @Override
    public Ranking previous() {
        if (periods.zone() == null) {
            throw checks.rejectCall("it has no periods; build it with daily(...) or weekly(...)");
        }
        return new SortedSetRanking(name, checks, periods.toPrevious(), leaders, redis, expiry, clientState);
    }

    /** Returns the keys of the current period and of the earlier ones that are kept. */
    List<byte[]> listKeptKeys() {
        return periods.listKeptPeriods(getServerMillis()).stream()
                .map(period -> getKey(period.name()))
                .toList();
    }

    private RankingPeriods.Period getPeriod() {
        clientState.checkOpen();
        byte[] key = getKey("");
        if (redis.getServerClock(key) == null) {
            awaitReachable(key);
        }
        return periods.getPeriodAt(getServerMillis());
    }

    private long getServerMillis() {
        Long now = redis.toServerMillis(getKey(""), redis.clock.now());
        if (now == null) {
            throw newUnreachableException();
        }
        return now;
    }

    private void awaitReachable(byte[] key) {
        if (!redis.awaitReachable(key)) {
            throw newUnreachableException();
        }
    }

    private UnavailableException newUnreachableException() {
        return checks.newUnavailableException("Redis cannot be reached (" + redis.getConnectionError() + ")");
    }

    private byte[] getKey(String period) {
        return redis.keys.getInternalKey("ranking:{" + name + "}:" + period);
    }

    private byte[] encodeMember(String member) {
        if (checks.requireNonNull("member", member).length() > MAX_MEMBER_LENGTH
                || !UTF_8.newEncoder().canEncode(member)) {
            throw checks.rejectArgument(
                    "a member must be well-formed text of up to " + MAX_MEMBER_LENGTH + " characters");
        }
        return Bytes.of(member);
    }

    private static double parseScore(Object reply) {
        return reply instanceof Double score ? score : Double.parseDouble(Bytes.toText(reply));
    }
}
