package io.tiercel.internal.model;

/** When an entry was stored, until when it is fresh, and until when it is kept, on this node's clock. */
public record Lifetime(long writtenAt, long freshUntil, long keepUntil) {}
