/** Rankings in Redis's sorted sets. */
package io.tiercel.internal.ranking;
