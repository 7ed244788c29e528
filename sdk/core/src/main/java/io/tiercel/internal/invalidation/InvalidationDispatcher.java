package io.tiercel.internal.invalidation;

import io.tiercel.internal.l2.LeaseWaiters;
import io.tiercel.internal.model.InvalidationCommand;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;

/** Applies commands on this node: to the listeners of their cache, and then to the callers that wait for a lease. */
public final class InvalidationDispatcher {
    private final Map<String, List<Consumer<InvalidationCommand>>> listenersByCache = new ConcurrentHashMap<>();
    public final LeaseWaiters leaseWaiters = new LeaseWaiters();

    /** Listeners run in the order of their addition, also on the bus's thread: they must not block or call user code. */
    public void addListener(String cacheName, Consumer<InvalidationCommand> listener) {
        var listeners = listenersByCache.computeIfAbsent(cacheName, _ -> new CopyOnWriteArrayList<>());
        listeners.add(listener);
    }

    public void dispatchInvalidation(InvalidationCommand command) {
        for (Consumer<InvalidationCommand> listener : listenersByCache.getOrDefault(command.cacheName(), List.of())) {
            listener.accept(command);
        }
        leaseWaiters.wakeWaiters(command);
    }
}
