/** Redisson's locks: for slow loads, for strong mode and for the application. */
package io.tiercel.internal.lock;
