/** Calls loaders within their limits, and encodes what they return. */
package io.tiercel.internal.load;
