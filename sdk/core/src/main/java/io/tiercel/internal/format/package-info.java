/** The stored format: entries, chunks, and invalidation commands as text. */
package io.tiercel.internal.format;
