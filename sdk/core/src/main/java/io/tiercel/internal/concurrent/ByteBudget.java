package io.tiercel.internal.concurrent;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.LongConsumer;

/** A bound in bytes that several structures share. When it is exceeded, the largest evicts items. */
public final class ByteBudget {
    public final long maxBytes;

    private final AtomicLong usedBytes = new AtomicLong();
    private final List<Account> accounts = new CopyOnWriteArrayList<>();
    private final ReentrantLock shrinkLock = new ReentrantLock();

    /** One structure's share. */
    public final class Account {
        private final AtomicLong bytes = new AtomicLong();
        private final LongConsumer shrinker;

        private Account(LongConsumer shrinker) {
            this.shrinker = shrinker;
        }

        public void addBytes(long delta) {
            bytes.addAndGet(delta);
            usedBytes.addAndGet(delta);
        }

        public long getBytes() {
            return bytes.get();
        }
    }

    public ByteBudget(long maxBytes) {
        this.maxBytes = maxBytes;
    }

    /** {@code shrinker} frees about as many bytes as it is asked to, or fewer if it cannot. Any thread may call it. */
    public Account openAccount(LongConsumer shrinker) {
        Account account = new Account(shrinker);
        accounts.add(account);
        return account;
    }

    public long getUsedBytes() {
        return usedBytes.get();
    }

    /** Call it after adding bytes, with no lock held. Callers that add faster than items are freed wait here. */
    public void enforceBound() {
        if (usedBytes.get() <= maxBytes) {
            return;
        }
        shrinkLock.lock();
        try {
            // A little more than is needed, so that the next additions stay within the bound.
            long targetBytes = usedBytes.get() <= maxBytes ? maxBytes : maxBytes - maxBytes / 64;
            List<Account> candidates = new ArrayList<>(accounts);
            while (usedBytes.get() > targetBytes && !candidates.isEmpty()) {
                Account largest = Collections.max(candidates, Comparator.comparingLong(Account::getBytes));
                long before = largest.getBytes();
                largest.shrinker.accept(Math.min(usedBytes.get() - targetBytes, before / 2 + 1));
                if (largest.getBytes() >= before) {
                    candidates.remove(largest);
                }
            }
        } finally {
            shrinkLock.unlock();
        }
    }
}
