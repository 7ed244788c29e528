package io.tiercel.benchmarks.data;

import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.LongStream;

/** Ids from zero up, drawn beforehand so that choosing one costs a caller next to nothing. */
public final class Keys {
    private static final double ZIPF_EXPONENT = 0.99;

    private final Long[] draws;

    private Keys(int count, LongStream ids) {
        Long[] boxed = LongStream.range(0, count).boxed().toArray(Long[]::new);
        this.draws = ids.mapToObj(id -> boxed[(int) id]).toArray(Long[]::new);
    }

    public static Keys uniform(int count) {
        return new Keys(count, LongStream.range(0, count));
    }

    /** The lower an id, the more often it comes. */
    public static Keys zipf(int count, int draws) {
        double[] cumulative = new double[count];
        double sum = 0;
        for (int i = 0; i < count; i++) {
            sum += Math.pow(i + 1, -ZIPF_EXPONENT);
            cumulative[i] = sum;
        }
        return new Keys(
                count, new SplittableRandom(count).doubles(draws, 0, sum).mapToLong(point -> {
                            int at = Arrays.binarySearch(cumulative, point);
                            return at < 0 ? -at - 1 : at;
                        }));
    }

    public Long next() {
        return draws[ThreadLocalRandom.current().nextInt(draws.length)];
    }

    /** This many different ids. */
    public Set<Long> next(int count) {
        Set<Long> ids = new LinkedHashSet<>(count * 2);
        while (ids.size() < count) {
            ids.add(next());
        }
        return ids;
    }

    /** The draw with this number, for a sequence that is the same for every contender. */
    public Long at(long number) {
        return draws[(int) (number % draws.length)];
    }

    public static Set<Long> range(long from, int count) {
        return new LinkedHashSet<>(LongStream.range(from, from + count).boxed().toList());
    }
}
