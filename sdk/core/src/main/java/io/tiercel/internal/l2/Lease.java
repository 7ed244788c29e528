package io.tiercel.internal.l2;

/**
 * The right to fill the keys of one {@link LeaseBatch}.
 *
 * @param versionPosition the reply to {@link EntryValidator#captureVersions()}; 0 if there was none
 */
public record Lease(long token, long versionPosition) {}
