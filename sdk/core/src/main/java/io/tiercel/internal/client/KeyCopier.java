package io.tiercel.internal.client;

import io.tiercel.internal.key.IdFormat;
import io.tiercel.internal.value.ValueType;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.UnaryOperator;

/**
 * Copies the keys of a cache with a {@code keyMapper}, which may be mutable. A key is copied as a value would be. One
 * that cannot be is used as it is, and a load fails if its id has changed meanwhile.
 */
final class KeyCopier<K> implements UnaryOperator<K> {
    private final String cacheName;
    private final IdFormat<K> ids;
    private final Map<Class<?>, Optional<ValueType<K>>> typesByClass = new ConcurrentHashMap<>();

    KeyCopier(String cacheName, IdFormat<K> ids) {
        this.cacheName = cacheName;
        this.ids = ids;
    }

    @Override
    public K apply(K key) {
        Optional<ValueType<K>> type = typesByClass.computeIfAbsent(key.getClass(), this::createType);
        try {
            K copy = type.isEmpty() ? key : type.get().encodeAndVerify(key).value();
            return type.isEmpty() || ids.formatId(copy).equals(ids.formatId(key)) ? copy : key;
        } catch (RuntimeException _) {
            return key;
        }
    }

    private Optional<ValueType<K>> createType(Class<?> keyClass) {
        try {
            return Optional.of(ValueType.ofJson(cacheName, keyClass, null, false));
        } catch (IllegalArgumentException _) {
            return Optional.empty();
        }
    }
}
