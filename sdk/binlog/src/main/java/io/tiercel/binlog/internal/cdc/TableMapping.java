package io.tiercel.binlog.internal.cdc;

import io.tiercel.api.Cache;
import java.util.List;

/** The rules and cascade options that follow one {@code table(...)} call. */
public record TableMapping(
        TablePattern tablePattern,
        List<InvalidationRule> rules,
        List<CascadeParent> cascadeParents,
        boolean ignoresCascades) {
    /** A table declared with {@code cascadesFrom}: its deletes, and updates of {@code columns}, cascade. */
    public record CascadeParent(TablePattern tablePattern, List<String> columns) {}

    public List<Cache<?, ?>> getCaches() {
        return rules.stream().flatMap(rule -> rule.caches().stream()).distinct().toList();
    }
}
