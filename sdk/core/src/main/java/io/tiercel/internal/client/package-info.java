/** The implementations of the public types, and the wiring that attaches each feature when a client or a cache is built. */
package io.tiercel.internal.client;
