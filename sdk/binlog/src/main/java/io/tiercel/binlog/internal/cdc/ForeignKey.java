package io.tiercel.binlog.internal.cdc;

import java.util.List;

/** A foreign key that modifies child rows when a parent row is deleted, or its {@code parentColumns} are updated. */
public record ForeignKey(
        TableName childTable,
        TableName parentTable,
        List<String> parentColumns,
        boolean cascadesOnDelete,
        boolean cascadesOnUpdate) {}
