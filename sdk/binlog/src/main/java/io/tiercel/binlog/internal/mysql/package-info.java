/** The MySQL and MariaDB source: the protocol, the preflight check, the replication session and checkpoints. */
@NullMarked
package io.tiercel.binlog.internal.mysql;

import org.jspecify.annotations.NullMarked;
