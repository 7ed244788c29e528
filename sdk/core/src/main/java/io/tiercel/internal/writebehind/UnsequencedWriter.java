package io.tiercel.internal.writebehind;

import io.tiercel.api.CacheWriter;
import io.tiercel.api.SequencedWriter;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Passes writes to a {@link CacheWriter}, without their sequence numbers. */
public record UnsequencedWriter<K, V>(CacheWriter<K, V> writer) implements SequencedWriter<K, V> {
    @Override
    public void write(List<Write<K, V>> writes) throws Exception {
        Map<K, V> values = new LinkedHashMap<>();
        Set<K> removals = new LinkedHashSet<>();
        for (Write<K, V> write : writes) {
            V value = write.value();
            if (value == null) {
                removals.add(write.key());
            } else {
                values.put(write.key(), value);
            }
        }
        writer.write(values, removals);
    }
}
