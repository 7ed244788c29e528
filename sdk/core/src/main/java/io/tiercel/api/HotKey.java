package io.tiercel.api;

/**
 * A frequently read key.
 *
 * @param share its estimated fraction of the cache's recent reads on this node, from 0 to 1
 */
public record HotKey<K>(K key, double share) {}
