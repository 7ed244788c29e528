/** Invalidation. Start at {@link io.tiercel.internal.invalidation.Invalidator}, through which every command passes. */
package io.tiercel.internal.invalidation;
