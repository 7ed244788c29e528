package io.tiercel.internal.model;

/** The result of loading one key: an entry that is ready to store, or a failure. */
public sealed interface LoadResult<V> permits EncodedEntry, ReadResult.Failure {}
