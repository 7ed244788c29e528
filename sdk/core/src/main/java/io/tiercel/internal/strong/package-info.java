/** Strong mode: reads and updates of a key are linearizable across nodes. */
package io.tiercel.internal.strong;
