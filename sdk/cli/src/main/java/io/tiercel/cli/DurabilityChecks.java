package io.tiercel.cli;

import static java.util.stream.Collectors.joining;

import io.tiercel.cli.CheckResult.Status;
import io.tiercel.cli.RedisOnlyInventory.Kind;
import io.tiercel.internal.monitoring.ServerInfo;
import java.util.List;

/** Checks one primary's eviction policy and persistence against the data that exists only in Redis. */
record DurabilityChecks(String address, ServerInfo info, RedisOnlyInventory inventory) {
    List<CheckResult> runChecks() {
        return inventory.kinds().contains(Kind.QUEUED_WRITES) && info.fields().containsKey("aof_enabled")
                ? List.of(checkEvictionPolicy(), checkPersistence())
                : List.of(checkEvictionPolicy());
    }

    private CheckResult checkEvictionPolicy() {
        String policy = info.getText("maxmemory_policy");
        boolean cacheOnly = inventory.complete() && inventory.kinds().isEmpty();
        if (info.getMaxMemory() == 0) {
            return createEvictionResult(
                    Status.WARN,
                    "with no maxmemory, Redis can exhaust the host's memory; set it, with "
                            + (cacheOnly ? "volatile-lru if the server is only a cache, or else " : "") + "noeviction");
        }
        if (policy.startsWith("volatile-") || policy.startsWith("allkeys-")) {
            return checkEvictingPolicy(policy);
        }
        return cacheOnly
                ? createEvictionResult(
                        Status.WARN,
                        "with " + policy + ", the server rejects writes at maxmemory; use volatile-lru if it is only"
                                + " a cache")
                : createEvictionResult(Status.OK, policy + " keeps data that has no other copy");
    }

    private CheckResult checkEvictingPolicy(String policy) {
        // A queue's keys have no TTL, so only an allkeys-* policy evicts them.
        boolean evictsQueues = policy.startsWith("allkeys-");
        String dataAtRisk = inventory.kinds().stream()
                .filter(kind -> evictsQueues || kind != Kind.QUEUED_WRITES)
                .map(kind -> kind.description)
                .collect(joining(", "));
        if (!dataAtRisk.isEmpty()) {
            return createEvictionResult(
                    Status.WARN,
                    "at maxmemory, " + policy + " evicts data that has no other copy: " + dataAtRisk
                            + "; use noeviction, or move that data to a server of its own");
        }
        if (!inventory.complete()) {
            return createEvictionResult(
                    Status.NOTE,
                    policy + " evicts sessions, counters and rankings. A partial scan found none; if there are any,"
                            + " use noeviction");
        }
        return evictsQueues
                ? createEvictionResult(Status.NOTE, policy + " is suitable for caching, but write-behind rejects it")
                : createEvictionResult(Status.OK, policy + ", and no session, counter or ranking is stored");
    }

    private CheckResult checkPersistence() {
        return info.getLong("aof_enabled") == 1
                ? new CheckResult(Status.OK, address, "persistence", "appendonly is on")
                : new CheckResult(
                        Status.WARN,
                        address,
                        "persistence",
                        "a write-behind queue exists, and appendonly is off: a restart loses the writes queued since"
                                + " the last snapshot, and restores older ones; set appendonly yes");
    }

    private CheckResult createEvictionResult(Status status, String detail) {
        return new CheckResult(status, address, "eviction", detail);
    }
}
