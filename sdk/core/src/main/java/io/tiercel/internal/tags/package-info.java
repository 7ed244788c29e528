/** Tags: invalidating every entry that carries a label, in any cache. */
package io.tiercel.internal.tags;
