package io.tiercel;

import static java.util.Objects.requireNonNull;

import io.tiercel.api.Action;
import io.tiercel.api.CacheBuilder;
import io.tiercel.api.CacheException;
import io.tiercel.api.Counter;
import io.tiercel.api.DistributedLock;
import io.tiercel.api.Health;
import io.tiercel.api.Invalidation;
import io.tiercel.api.Ranking;
import io.tiercel.api.Transaction;
import io.tiercel.api.TypeToken;
import io.tiercel.internal.client.ClientRuntime;
import io.tiercel.internal.jdbc.JdbcTransaction;
import io.tiercel.internal.lock.LockFactory;
import io.tiercel.internal.model.Checks;
import io.tiercel.internal.model.ClientState;
import io.tiercel.internal.tags.TagResolver;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collection;
import java.util.Collections;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * The entry point to caches, locks, rankings and transactions. Build one client at start-up, share it between threads,
 * and close it at shutdown. One client is one <em>node</em>: it has its own L1, connections and threads.
 *
 * <pre>{@code
 * try (CacheClient client = CacheClient.builder().redis("redis://127.0.0.1:6379").build()) {
 *     Cache<Long, User> users = client.cache("user:profile", Long.class, User.class)
 *             .ttl(Duration.ofHours(1))
 *             .loader(userDao::findById)
 *             .build();
 *     User user = users.get(42L);
 * }
 * }</pre>
 *
 * <p>All methods are thread-safe. A null argument throws {@link NullPointerException}, except that a null tag or lock
 * name throws {@link IllegalArgumentException}. After {@link #close()}, every method other than {@link #health()}
 * and {@code close()} throws {@link IllegalStateException}.
 */
public final class CacheClient implements AutoCloseable {
    private static final Checks CHECKS = new Checks("CacheClient");

    /** Null once the client is closed, so that it retains none of the application's loaders, values or classes. */
    private volatile @Nullable ClientRuntime runtime;

    private volatile @Nullable Health finalHealth;

    CacheClient(ClientRuntime runtime) {
        this.runtime = runtime;
    }

    private ClientRuntime requireOpen() {
        ClientRuntime current = runtime;
        if (current == null) {
            throw ClientState.newClosedException();
        }
        current.state.checkOpen();
        return current;
    }

    /** Returns a new builder with the default options. */
    public static CacheClientBuilder builder() {
        return new CacheClientBuilder();
    }

    /**
     * Returns a new builder of a cache. The types are validated, and the name is reserved, by
     * {@link CacheBuilder#build()}.
     *
     * @param name lower-case {@code domain:entity}, such as {@code user:profile}, of at most 48 characters and without
     *     a version
     * @throws IllegalArgumentException if {@code name} is malformed
     */
    public <K, V> CacheBuilder<K, V> cache(String name, Class<K> keyType, Class<V> valueType) {
        return requireOpen().newCacheBuilder(name, keyType, valueType);
    }

    /** As {@link #cache(String, Class, Class)}, for a generic value type: {@code new TypeToken<List<User>>() {}}. */
    public <K, V> CacheBuilder<K, V> cache(String name, Class<K> keyType, TypeToken<V> valueType) {
        CHECKS.requireNonNull("the value type", valueType);
        return requireOpen().newCacheBuilder(name, keyType, valueType.type());
    }

    /**
     * Returns a new builder of a ranking. A ranking and a cache may have the same name.
     *
     * @throws IllegalArgumentException if {@code name} is not valid as the
     *     {@linkplain #cache(String, Class, Class) name of a cache}
     */
    public Ranking.Builder ranking(String name) {
        return requireOpen().newRankingBuilder(name);
    }

    /**
     * Returns a new builder of a counter. A counter may have the same name as a cache or a ranking.
     *
     * @throws IllegalArgumentException if {@code name} is not valid as the
     *     {@linkplain #cache(String, Class, Class) name of a cache}
     */
    public Counter.Builder counter(String name) {
        return requireOpen().newCounterBuilder(name);
    }

    /**
     * Invalidates every entry that carries {@code tag}, in every cache and on every node. A load in flight whose result
     * carries the tag is not left in any tier. An unavailable Redis is not an error; see {@link Invalidation}.
     *
     * @throws IllegalArgumentException if {@code tag} is null, empty or longer than 4,096 characters
     */
    public Invalidation invalidateTag(String tag) {
        return invalidateTags(Collections.singletonList(tag));
    }

    /**
     * As {@link #invalidateTag}, for several tags. They are not invalidated atomically. The collection is not retained.
     *
     * @throws IllegalArgumentException if any tag is invalid, in which case none is invalidated
     */
    public Invalidation invalidateTags(Collection<String> tags) {
        ClientRuntime client = requireOpen();
        return client.invalidateTags(TagResolver.escapeTags(CHECKS.requireNonNull("tags", tags)));
    }

    /**
     * Runs {@code work} on the calling thread, in a {@link Transaction} on a connection from {@code database}. Commits
     * if the work returns, rolls back if it throws, and closes the connection in both cases. An unchecked exception
     * from the work propagates unchanged. A nested call is an independent transaction, which invalidates at its own
     * commit.
     *
     * @return the result of {@link Transaction#commit()}
     * @throws CacheException with the cause, if the work throws a checked exception, or if opening, committing or
     *     closing the connection throws {@link SQLException}. A commit that throws may have succeeded, so its
     *     invalidations are still sent.
     * @throws IllegalStateException if {@code database} returns a connection that already has an active
     *     {@code Transaction} on this thread
     */
    public Invalidation transaction(DataSource database, Transaction.Work work) {
        ClientRuntime client = requireOpen();
        return JdbcTransaction.runWork(CHECKS.requireNonNull("database", database), work, client.scopes, client.outbox);
    }

    /**
     * Disables auto-commit on {@code connection}, and begins a {@link Transaction} that is bound to the calling thread.
     * The caller must close the transaction on this thread, and remains responsible for closing the connection.
     *
     * @throws SQLException if auto-commit cannot be read or disabled, in which case no transaction has begun
     * @throws IllegalStateException if {@code connection} already has an active {@code Transaction} on this thread
     */
    public Transaction begin(Connection connection) throws SQLException {
        ClientRuntime client = requireOpen();
        return new JdbcTransaction(CHECKS.requireNonNull("connection", connection), client.scopes, client.outbox);
    }

    /**
     * Runs {@code work} on the calling thread, and defers this thread's invalidations until it has returned or thrown.
     * Use it around work that commits by itself, such as a framework's transaction. Meanwhile this thread
     * {@linkplain io.tiercel.api.Cache##scopes is in a write scope}, so nothing that it loads is cached or shared. An
     * unchecked exception from the work propagates unchanged, after the invalidations.
     *
     * @return {@link Invalidation#DEFERRED} inside another write scope. The invalidations are then sent when that scope
     *     ends, even if it is a transaction that rolls back.
     * @throws CacheException with the cause, if the work throws a checked exception
     */
    public Invalidation invalidateAfter(Action work) {
        ClientRuntime client = requireOpen();
        CHECKS.requireNonNull("work", work);
        return client.scopes.runSelfCommitting(_ -> CHECKS.runUserCode("the work", work));
    }

    /**
     * Returns the exclusive lock named {@code name}, without acquiring it. Equal names denote the same lock on all
     * nodes.
     *
     * @throws IllegalArgumentException if {@code name} is null, empty or longer than 4,096 characters
     * @throws IllegalStateException if the client was built without Redis
     */
    public DistributedLock lock(String name) {
        return requireOpen().createLock(name, LockFactory.Kind.EXCLUSIVE);
    }

    /**
     * Returns the shared lock of the read-write lock named {@code name}, which is independent of the {@link #lock} of
     * that name. Throws as {@link #lock} does.
     */
    public DistributedLock readLock(String name) {
        return requireOpen().createLock(name, LockFactory.Kind.READ);
    }

    /**
     * Returns the exclusive lock of the read-write lock named {@code name}. Its holder may also acquire the
     * {@link #readLock}, but a reader cannot upgrade. Throws as {@link #lock} does.
     */
    public DistributedLock writeLock(String name) {
        return requireOpen().createLock(name, LockFactory.Kind.WRITE);
    }

    /**
     * Sets whether this client's reads skip both tiers and call the loader, within the load limits. Their results are
     * neither cached nor shared, and {@link io.tiercel.api.Cache#getIfPresent} finds no cached value in a cache that
     * has a loader, a writer, a Bloom filter or {@code strong()}. Writes, invalidations, warm-ups, explicit refreshes and pinned keys are unaffected, as are other
     * nodes.
     */
    public void bypassReads(boolean bypass) {
        ClientRuntime client = requireOpen();
        client.state.setBypassed(bypass);
    }

    /** Returns a snapshot of the state of the connections and of the invalidation backlog. It performs no I/O. */
    public Health health() {
        ClientRuntime current = runtime;
        return current == null ? requireNonNull(finalHealth) : current.getHealth();
    }

    /**
     * Closes the client and its caches. Within 10 s in all, it drains the write-behind queues, sends the pending
     * invalidations, fails the calls that wait for a load, a permit or a lock and the asynchronous ones that have not
     * started, closes the connections, and interrupts and
     * joins the client's threads. A loader that ignores interrupts may outlive this call. The application's own Jedis
     * and Redisson clients stay open.
     *
     * <p>A step that fails is logged, and the remaining steps still run. Invalidations that cannot reach Redis are
     * logged as an error, and {@link #health()} continues to count them. The calling thread's interrupt status is
     * preserved. Only the first call has an effect; any other returns immediately.
     */
    @Override
    public void close() {
        ClientRuntime current = runtime;
        if (current != null && current.close()) {
            finalHealth = current.getHealth();
            runtime = null;
        }
    }
}
