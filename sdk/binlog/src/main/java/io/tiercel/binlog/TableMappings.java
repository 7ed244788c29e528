package io.tiercel.binlog;

import static io.tiercel.binlog.internal.cdc.Arguments.requireArgument;
import static java.util.stream.Collectors.joining;

import io.tiercel.CacheClient;
import io.tiercel.api.Cache;
import io.tiercel.binlog.internal.cdc.InvalidationBatch;
import io.tiercel.binlog.internal.cdc.InvalidationFeed;
import io.tiercel.binlog.internal.cdc.InvalidationRule;
import io.tiercel.binlog.internal.cdc.MappingSet;
import io.tiercel.binlog.internal.cdc.TableMapping;
import io.tiercel.binlog.internal.cdc.TablePattern;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Maps the rows of each table to the cache entries that they invalidate. It is immutable; pass it to a
 * {@link BinlogReader} or to the Canal reader, or call {@link #feed()} for another source.
 *
 * <pre>{@code
 * TableMappings mappings = TableMappings.builder(client)
 *         .table("shop.users")
 *         .key(users, row -> row.getLong("id"))
 *         .key(usersByEmail, row -> row.getString("email"))
 *         .build();
 * }</pre>
 */
public final class TableMappings {
    final MappingSet mappingSet;

    private TableMappings(MappingSet mappingSet) {
        this.mappingSet = mappingSet;
    }

    /** Returns a builder of mappings to this client's caches. */
    public static Builder builder(CacheClient client) {
        return new Builder(requireArgument("client", client));
    }

    /** The client whose caches are mapped. */
    public CacheClient client() {
        return mappingSet.client();
    }

    /** Returns a new feed for changes from another source, such as a Kafka or Debezium consumer. */
    public ChangeFeed feed() {
        return feed(reason -> {});
    }

    /**
     * Like {@link #feed()}. Whenever caches are cleared because the changed keys are unknown, {@code onClear} receives
     * the reason, on the thread that uses the feed.
     */
    public ChangeFeed feed(Consumer<String> onClear) {
        return new ChangeFeed(new InvalidationFeed(mappingSet, requireArgument("onClear", onClear)));
    }

    /** Each table and the names of its caches, in sorted order. */
    @Override
    public String toString() {
        return mappingSet.mappings().stream()
                .flatMap(mapping ->
                        mapping.getCaches().stream().map(cache -> mapping.tablePattern() + " -> " + cache.name()))
                .distinct()
                .sorted()
                .collect(joining(", "));
    }

    /**
     * Each rule belongs to the preceding {@link #table} call; without one, it throws {@link IllegalStateException}. A
     * rule's function is called with the row before a change and with the row after it. It must be fast and free of
     * side effects; if it throws, the rule's caches are cleared.
     */
    public static final class Builder {
        private final CacheClient client;
        private final List<MappingBuilder> mappingBuilders = new ArrayList<>();
        // Managed databases write their heartbeats there, as statements.
        private final List<TablePattern> ignoredStatementTables = new ArrayList<>(List.of(new TablePattern("mysql.*")));

        private static final class MappingBuilder {
            final TablePattern tablePattern;
            final List<InvalidationRule> rules = new ArrayList<>();
            final List<TableMapping.CascadeParent> cascadeParents = new ArrayList<>();
            boolean ignoresCascades;

            MappingBuilder(TablePattern tablePattern) {
                this.tablePattern = tablePattern;
            }

            TableMapping buildMapping() {
                if (rules.isEmpty()) {
                    throw new IllegalArgumentException(
                            "table " + tablePattern + ": add key, keys, tag or clear after it");
                }
                if (ignoresCascades && !cascadeParents.isEmpty()) {
                    throw new IllegalArgumentException(
                            "table " + tablePattern + ": cascadesFrom(...) and ignoreCascades() conflict; keep one");
                }
                return new TableMapping(tablePattern, List.copyOf(rules), List.copyOf(cascadeParents), ignoresCascades);
            }
        }

        private Builder(CacheClient client) {
            this.client = client;
        }

        /**
         * Starts the rules of {@code schema.table}, matched case-insensitively. For shards, {@code #} matches a number
         * and {@code *} any text, as in {@code shop_#.orders_#}. An identifier in backticks is literal.
         */
        public Builder table(String name) {
            mappingBuilders.add(new MappingBuilder(new TablePattern(name)));
            return this;
        }

        /** A row invalidates this key of the cache, or none if the function returns null. */
        public <K> Builder key(Cache<K, ?> cache, Function<Row, ? extends @Nullable K> key) {
            requireArgument("key", key);
            return keys(cache, row -> Collections.singletonList(key.apply(row)));
        }

        /** A row invalidates each of these keys of the cache. */
        public <K> Builder keys(Cache<K, ?> cache, Function<Row, ? extends Collection<? extends @Nullable K>> keys) {
            requireArgument("keys", keys);
            return addRule("key", List.of(requireArgument("cache", cache)), (row, batch) -> {
                for (K key : keys.apply(row)) {
                    if (key != null) {
                        batch.addKey(cache, key);
                    }
                }
            });
        }

        /**
         * A row invalidates this tag, or none if the function returns null. List every cache whose entries have the
         * tag: they are cleared when the tag cannot be computed.
         */
        public Builder tag(Function<Row, @Nullable String> tag, Cache<?, ?> carrier, Cache<?, ?>... otherCarriers) {
            requireArgument("tag", tag);
            List<Cache<?, ?>> taggedCaches = new ArrayList<>(List.of(otherCarriers));
            taggedCaches.add(requireArgument("carrier", carrier));
            return addRule("tag", taggedCaches, (row, batch) -> {
                String tagName = tag.apply(row);
                if (tagName != null) {
                    batch.addTag(tagName, taggedCaches);
                }
            });
        }

        /** Any change clears the whole cache. It suits a table that seldom changes. */
        public Builder clear(Cache<?, ?> cache) {
            return addRule("clear", List.of(requireArgument("cache", cache)), (row, batch) -> batch.addClear(cache));
        }

        /**
         * Declares a cascading foreign key: deleting a row of the parent, or changing these columns of it, clears this
         * table's caches. A {@link BinlogReader} finds such keys itself; other sources cannot.
         */
        public Builder cascadesFrom(String parentTable, String... parentColumns) {
            getCurrentMapping("cascadesFrom")
                    .cascadeParents
                    .add(new TableMapping.CascadeParent(new TablePattern(parentTable), List.of(parentColumns)));
            return this;
        }

        /** Cascades into this table clear nothing, because a rule on the parent, such as a tag, covers them. */
        public Builder ignoreCascades() {
            getCurrentMapping("ignoreCascades").ignoresCascades = true;
            return this;
        }

        /**
         * Statement-format writes to this unmapped table, such as those of a heartbeat tool, clear nothing. The caller
         * guarantees that they modify no mapped table through a trigger or a function.
         */
        public Builder ignoreStatementsOn(String table) {
            ignoredStatementTables.add(new TablePattern(table));
            return this;
        }

        private Builder addRule(
                String methodName, List<Cache<?, ?>> caches, BiConsumer<Row, InvalidationBatch> action) {
            getCurrentMapping(methodName).rules.add(new InvalidationRule(caches, action));
            return this;
        }

        private MappingBuilder getCurrentMapping(String methodName) {
            if (mappingBuilders.isEmpty()) {
                throw new IllegalStateException(methodName + "(...) requires a preceding table(...)");
            }
            return mappingBuilders.getLast();
        }

        /**
         * Returns immutable mappings, which later calls to this builder do not affect.
         *
         * @throws IllegalArgumentException if no table is mapped, a table has no rule, or a table has both
         *     {@link #cascadesFrom} and {@link #ignoreCascades}
         */
        public TableMappings build() {
            if (mappingBuilders.isEmpty()) {
                throw new IllegalArgumentException("no table is mapped; add table(\"schema.table\") and its rules");
            }
            return new TableMappings(new MappingSet(
                    client,
                    mappingBuilders.stream().map(MappingBuilder::buildMapping).toList(),
                    ignoredStatementTables));
        }
    }
}
