package io.tiercel.internal.l2;

/**
 * What became of an entry that was sent to Redis.
 *
 * @param writtenAt for a put that was stored, the time on Redis's clock
 */
public record FillResult(Status status, long writtenAt) {
    public static final FillResult REFUSED = new FillResult(Status.REFUSED, 0);
    public static final FillResult FAILED = new FillResult(Status.FAILED, 0);

    public enum Status {
        STORED,
        /** The entry was invalidated after its lease was acquired. */
        REFUSED,
        /** Redis did not answer, or is full. The entry may have been stored. */
        FAILED
    }

    public boolean isStored() {
        return status == Status.STORED;
    }
}
