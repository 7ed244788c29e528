package io.tiercel.internal.key;

import static java.util.Objects.requireNonNull;

import io.tiercel.internal.model.Bytes;
import java.util.Base64;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Replaces a cache's ids with their SHA-256 digests, so that a session token is neither stored nor published. Once
 * enabled it stays so: all nodes move in the same direction during a deploy.
 */
public final class IdDigests {
    /** No other id starts with it, as a tilde in a key is escaped. */
    public static final String PREFIX = "~sha256-";

    private static final int MEMO_SIZE = 1 << 14;
    private static final int MAX_MEMOIZED_LENGTH = 128;

    /** Recent results by the hash of their text, as a digest costs many times an L1 hit. Null until it is enabled. */
    private volatile @Nullable Memo @Nullable [] memos;

    private record Memo(String text, String digest) {}

    public static boolean isDigest(String id) {
        return id.startsWith(PREFIX);
    }

    public static String computeDigest(String plainId) {
        return PREFIX
                + Base64.getUrlEncoder()
                        .withoutPadding()
                        .encodeToString(Bytes.computeDigest("SHA-256", Bytes.of(plainId)));
    }

    /** Returns false if it was enabled already. */
    public synchronized boolean enable() {
        if (memos != null) {
            return false;
        }
        memos = new Memo[MEMO_SIZE];
        return true;
    }

    public boolean isEnabled() {
        return memos != null;
    }

    /** Returns the digest of the id that {@code formatter} makes of {@code text}. */
    String getDigest(String text, UnaryOperator<String> formatter) {
        @Nullable Memo[] table = requireNonNull(memos);
        int index = text.hashCode() & (MEMO_SIZE - 1);
        Memo memo = table[index];
        if (memo != null && memo.text.equals(text)) {
            return memo.digest;
        }
        String digest = computeDigest(formatter.apply(text));
        if (text.length() <= MAX_MEMOIZED_LENGTH) {
            table[index] = new Memo(text, digest);
        }
        return digest;
    }
}
