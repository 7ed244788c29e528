/** L1 and the in-flight loads. They share a package, as storing a load's entry is atomic with invalidation. */
package io.tiercel.internal.l1;
