/** Encodes, verifies, decodes and copies values. */
package io.tiercel.internal.value;
