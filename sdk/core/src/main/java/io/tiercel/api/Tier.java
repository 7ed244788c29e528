package io.tiercel.api;

/** The source of a read's result. */
public enum Tier {
    /** This node's memory. */
    L1,
    /** Redis. */
    L2,
    /** The loader, run by this caller or by one that it waited for. */
    LOADER,
    /** The Bloom filter, which does not contain the key. */
    BLOOM_FILTER,
    /** The fallback function, after a load failed. */
    FALLBACK
}
