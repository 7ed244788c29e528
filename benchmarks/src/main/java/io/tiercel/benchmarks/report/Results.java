package io.tiercel.benchmarks.report;

import java.util.List;

/** What one section found. */
public record Results(List<Table> tables, List<Goal> goals) {}
