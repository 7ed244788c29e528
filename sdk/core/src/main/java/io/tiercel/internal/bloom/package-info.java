/** Bloom filters of the ids that exist, in Redis or in each node's memory. */
package io.tiercel.internal.bloom;
