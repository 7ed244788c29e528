package io.tiercel.api;

import java.time.Duration;

/**
 * One node's counts for one cache. Each key read is one L1 hit, one L2 hit, one Bloom rejection or one miss.
 *
 * @param l1Hits reads answered from memory
 * @param l2Hits reads answered by Redis
 * @param misses reads that no tier answered, whoever ran the load
 * @param absences reads that found no value
 * @param staleReads reads given a value past its TTL
 * @param cutOffReads reads given an L1 entry that may have missed an invalidation, as a load limit was reached
 * @param bloomRejections reads answered "absent" by the Bloom filter
 * @param loads loader calls that returned
 * @param loadFailures loader calls that threw or timed out
 * @param loadTime the time spent in loader calls
 * @param refreshes loads of an entry that was due
 * @param lockWaits keys for which this node waited on another's load
 * @param refusedFills loaded values not stored, as their key was invalidated meanwhile
 * @param unreadableEntries Redis values that were corrupt, not written by Tiercel, or of another shape
 * @param overloads loads rejected by a concurrency limit, the rate limit or the circuit breaker
 * @param fallbacks reads answered by the fallback function
 * @param puts values put
 * @param invalidations keys invalidated through this node
 * @param l1Size entries in memory now
 */
public record CacheStats(
        long l1Hits,
        long l2Hits,
        long misses,
        long absences,
        long staleReads,
        long cutOffReads,
        long bloomRejections,
        long loads,
        long loadFailures,
        Duration loadTime,
        long refreshes,
        long lockWaits,
        long refusedFills,
        long unreadableEntries,
        long overloads,
        long fallbacks,
        long puts,
        long invalidations,
        long l1Size) {
    /** Returns the number of keys read. */
    public long reads() {
        return l1Hits + l2Hits + bloomRejections + misses;
    }

    /** Returns the fraction of reads that needed no load; 1 before the first read. */
    public double hitRate() {
        return reads() == 0 ? 1 : 1 - (double) misses / reads();
    }
}
