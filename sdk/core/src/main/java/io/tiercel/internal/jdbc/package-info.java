/** JDBC transactions that defer invalidations, and the outbox that makes those durable. */
package io.tiercel.internal.jdbc;
