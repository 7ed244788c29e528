package io.tiercel.internal.value;

import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

/** The layouts of the classes seen in one cache's values. A ClassValue would pin this library's class loader. */
final class ClassLayoutCache {
    private final Map<Class<?>, ClassLayout> layouts = new ConcurrentHashMap<>();
    private final Function<Class<?>, ClassLayout> layoutFactory;

    ClassLayoutCache(Set<Class<?>> beanClasses) {
        layoutFactory = type -> new ClassLayout(type, beanClasses.contains(type));
    }

    ClassLayout getLayout(Class<?> type) {
        ClassLayout layout = layouts.get(type);
        return layout != null ? layout : layouts.computeIfAbsent(type, layoutFactory);
    }
}
