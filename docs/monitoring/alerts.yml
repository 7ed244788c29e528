# Prometheus rules for Tiercel. ../operations.md says what each means and what to do.
# To test them: promtool test rules alerts.test.yml
groups:
  - name: tiercel
    rules:
      - alert: TiercelLowHitRate
        expr: |
          sum by (job, cache) (increase(cache_gets_total{tier=~"l1|l2|bloom"}[5m]))
            / (sum by (job, cache) (increase(cache_gets_total{tier!=""}[5m])) >= 1000) < 0.8
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: 'Under 80% of the reads of {{ $labels.cache }} are hits.'

      # Every node with monitorRedis() reports the same servers, so these take the maximum and not the sum.
      - alert: TiercelRedisKeySurge
        expr: |
          max by (job, server) (tiercel_redis_keys) > 1.5 * max by (job, server) (tiercel_redis_keys offset 10m)
          and max by (job, server) (tiercel_redis_keys) - max by (job, server) (tiercel_redis_keys offset 10m) >= 1000
        labels: {severity: warning}
        annotations:
          summary: 'The keys on {{ $labels.server }} are up by over 50% in 10 minutes.'

      - alert: TiercelRedisCommandSurge
        expr: |
          max by (job, server) (rate(tiercel_redis_commands_total[2m]))
            > 2 * max by (job, server) (rate(tiercel_redis_commands_total[2m] offset 10m))
          and max by (job, server) (rate(tiercel_redis_commands_total[2m]))
            - max by (job, server) (rate(tiercel_redis_commands_total[2m] offset 10m)) >= 100
        labels: {severity: warning}
        annotations:
          summary: 'The commands a second on {{ $labels.server }} have more than doubled in 10 minutes.'

      - alert: TiercelRedisMemoryHigh
        expr: max by (job, server) (tiercel_redis_memory_used_bytes / (tiercel_redis_memory_max_bytes > 0)) > 0.8
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.server }} uses over 80% of maxmemory.'

      - alert: TiercelRedisConnectionsHigh
        expr: max by (job, server) (tiercel_redis_connections / (tiercel_redis_connections_max > 0)) > 0.8
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.server }} has over 80% of maxclients connected.'

      - alert: TiercelRedisSlowCommands
        expr: max by (job, server) (tiercel_redis_slow_commands) > 10
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.server }} ran over 10 commands slower than 1 ms in a minute.'

      - alert: TiercelRedisMonitorBlind
        expr: max by (job, server) (tiercel_redis_monitor_blind) == 1
        labels: {severity: info}
        annotations:
          summary: >-
            The settings of {{ $labels.server }} hide figures from the monitor; tiercel-cli doctor says which.

      - alert: TiercelRedisDown
        expr: tiercel_breakers_open > 0 or tiercel_bus_up == 0
        for: 15s
        labels: {severity: critical}
        annotations:
          summary: '{{ $labels.instance }} cannot reach a Redis primary, or does not hear the bus.'

      - alert: TiercelInvalidationsPending
        expr: tiercel_invalidations_pending > 0
        for: 15s
        labels: {severity: critical}
        annotations:
          summary: 'Invalidations wait on {{ $labels.instance }}, so other nodes may serve old values.'

      - alert: TiercelDeadLetters
        expr: max by (job, cache) (tiercel_write_behind_dead_letters) > 0
        labels: {severity: critical}
        annotations:
          summary: 'Writes to {{ $labels.cache }} were set aside, and are not in the database.'

      - alert: TiercelBinlogLag
        expr: tiercel_binlog_lag_seconds > 10
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: 'The binlog reader on {{ $labels.instance }} is over 10 s behind.'

      # increase() misses what was counted before the first scrape, as at start-up; the second line catches that.
      - alert: TiercelBinlogCleared
        expr: |
          increase(tiercel_binlog_clears_total[5m]) > 0
          or (tiercel_binlog_clears_total > 0 unless tiercel_binlog_clears_total offset 5m)
        labels: {severity: warning}
        annotations:
          summary: >-
            The binlog reader on {{ $labels.instance }} could not tell which rows changed, and cleared caches.

      - alert: TiercelStaleEntry
        expr: |
          increase(tiercel_audit_mismatches_total[5m]) > 0
          or (tiercel_audit_mismatches_total > 0 unless tiercel_audit_mismatches_total offset 5m)
        labels: {severity: warning}
        annotations:
          summary: >-
            An entry of {{ $labels.cache }} differs from the database; the log of {{ $labels.instance }} has the key.

      - alert: TiercelDataLoss
        expr: |
          increase(tiercel_data_losses_total[5m]) > 0
          or (tiercel_data_losses_total > 0 unless tiercel_data_losses_total offset 5m)
        labels: {severity: critical}
        annotations:
          summary: >-
            A server that holds data with no other copy restarted or failed over; see the log of {{ $labels.instance }}.

      - alert: TiercelQueueStalled
        expr: max by (job, cache) (tiercel_write_behind_lag_seconds) > 10
        labels: {severity: critical}
        annotations:
          summary: 'A queued write to {{ $labels.cache }} has waited for over 10 s.'

      - alert: TiercelKeysEvicted
        expr: |
          increase(tiercel_data_evictions_total[5m]) > 0
          or (tiercel_data_evictions_total > 0 unless tiercel_data_evictions_total offset 5m)
        labels: {severity: critical}
        annotations:
          summary: >-
            A server that holds data with no other copy evicts keys; see the log of {{ $labels.instance }}.
