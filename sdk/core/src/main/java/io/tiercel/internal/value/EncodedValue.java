package io.tiercel.internal.value;

/**
 * A value in the forms that the two tiers store.
 *
 * @param bytes the encoding, for L2
 * @param value the decoding of {@code bytes}, for L1; callers get it only through {@link ValueType#copyForCaller}
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared, and a defensive copy of the bytes is unnecessary.
public record EncodedValue<V>(byte[] bytes, V value) {}
