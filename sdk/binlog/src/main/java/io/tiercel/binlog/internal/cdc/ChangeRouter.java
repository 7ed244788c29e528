package io.tiercel.binlog.internal.cdc;

import io.tiercel.api.Cache;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Resolves a table to its rules, and to the caches of the tables that its changes cascade into. */
final class ChangeRouter {
    private static final int MAX_CACHED_ROUTES = 10_000;

    private final List<TableMapping> mappings;
    private final Map<TableName, List<ForeignKey>> foreignKeysByParent;
    private final Map<TableName, Route> cachedRoutes = new HashMap<>();

    /** {@code caches} is every cache that the rules and cascades can invalidate. */
    record Route(List<InvalidationRule> rules, List<Cascade> cascades, Set<Cache<?, ?>> caches) {}

    /** {@code updateColumns} are the columns whose update cascades; empty if only deletes cascade. */
    record Cascade(boolean cascadesOnDelete, List<String> updateColumns, Set<Cache<?, ?>> caches) {}

    ChangeRouter(List<TableMapping> mappings, List<ForeignKey> foreignKeys) {
        this.mappings = mappings;
        this.foreignKeysByParent = foreignKeys.stream()
                .collect(Collectors.groupingBy(key -> key.parentTable().toLowerCase()));
    }

    Route getRoute(TableName table) {
        if (cachedRoutes.size() > MAX_CACHED_ROUTES) {
            cachedRoutes.clear();
        }
        return cachedRoutes.computeIfAbsent(table, this::computeRoute);
    }

    private Route computeRoute(TableName table) {
        List<InvalidationRule> rules = new ArrayList<>();
        List<Cascade> cascades = new ArrayList<>();
        for (TableMapping mapping : mappings) {
            if (mapping.tablePattern().matches(table)) {
                rules.addAll(mapping.rules());
            }
            mapping.cascadeParents().stream()
                    .filter(parent -> parent.tablePattern().matches(table))
                    .forEach(parent ->
                            cascades.add(new Cascade(true, parent.columns(), Set.copyOf(mapping.getCaches()))));
        }
        for (ForeignKey key : getReferencingKeys(table)) {
            Set<Cache<?, ?>> caches = new HashSet<>();
            collectDescendantCaches(key.childTable(), new HashSet<>(), caches);
            cascades.add(new Cascade(
                    key.cascadesOnDelete(), key.cascadesOnUpdate() ? key.parentColumns() : List.of(), caches));
        }
        Set<Cache<?, ?>> caches = new HashSet<>();
        rules.forEach(rule -> caches.addAll(rule.caches()));
        cascades.forEach(cascade -> caches.addAll(cascade.caches));
        return new Route(rules, cascades, caches);
    }

    private List<ForeignKey> getReferencingKeys(TableName parent) {
        return foreignKeysByParent.getOrDefault(parent.toLowerCase(), List.of());
    }

    private void collectDescendantCaches(TableName child, Set<TableName> visitedTables, Set<Cache<?, ?>> caches) {
        if (visitedTables.add(child)) {
            caches.addAll(findCaches(mapping ->
                    !mapping.ignoresCascades() && mapping.tablePattern().matches(child)));
            getReferencingKeys(child).forEach(key -> collectDescendantCaches(key.childTable(), visitedTables, caches));
        }
    }

    Set<Cache<?, ?>> findCaches(Predicate<TableMapping> filter) {
        return mappings.stream()
                .filter(filter)
                .flatMap(mapping -> mapping.getCaches().stream())
                .collect(Collectors.toSet());
    }
}
