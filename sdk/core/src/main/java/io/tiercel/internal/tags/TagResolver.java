package io.tiercel.internal.tags;

import io.tiercel.internal.format.Envelope;
import io.tiercel.internal.key.IdFormat;
import io.tiercel.internal.model.Checks;
import io.tiercel.internal.model.InvalidationCommand;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Computes an entry's tags from the builder's functions. Each entry also gets {@link InvalidationCommand#ALL_TAGS}. */
public record TagResolver<K, V>(
        Checks checks,
        @Nullable BiFunction<? super K, ? super V, ? extends Collection<String>> valueTags,
        @Nullable Function<? super K, ? extends Collection<String>> keyTags) {
    public Set<String> resolveTags(K key, @Nullable V value) {
        Set<String> tags = new HashSet<>();
        if (keyTags != null) {
            tags.addAll(checks.callOptionFunction("keyTags", () -> escapeTags(keyTags.apply(key))));
        }
        if (valueTags != null && value != null) {
            tags.addAll(checks.callOptionFunction("tags", () -> escapeTags(valueTags.apply(key, value))));
        }
        if (tags.size() > Envelope.MAX_TAGS) {
            throw checks.newCacheException(
                    "an entry has " + tags.size() + " tags, over the limit of " + Envelope.MAX_TAGS);
        }
        tags.add(InvalidationCommand.ALL_TAGS);
        return Set.copyOf(tags);
    }

    public static List<String> escapeTags(Collection<String> tags) {
        return tags.stream().map(tag -> IdFormat.escapeLabel("a tag", tag)).toList();
    }
}
