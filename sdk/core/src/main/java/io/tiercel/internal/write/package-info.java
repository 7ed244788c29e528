/** The write policies, which decide what {@code put}, {@code remove} and {@code update} do. */
package io.tiercel.internal.write;
