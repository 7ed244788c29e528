# Each rule is shown firing, and not firing just short of its threshold. A step is 15 s.
rule_files: [alerts.yml]
evaluation_interval: 15s
tests:
  # Not at 81%, not with little traffic, and not for caches of other libraries.
  - name: TiercelLowHitRate
    interval: 15s
    input_series:
      - {series: 'cache_gets_total{cache="low",result="hit",tier="l1"}', values: '0+790x60'}
      - {series: 'cache_gets_total{cache="low",result="miss",tier="none"}', values: '0+210x60'}
      - {series: 'cache_gets_total{cache="good",result="hit",tier="l1"}', values: '0+810x60'}
      - {series: 'cache_gets_total{cache="good",result="miss",tier="none"}', values: '0+190x60'}
      - {series: 'cache_gets_total{cache="quiet",result="hit",tier="l1"}', values: '0+0x60'}
      - {series: 'cache_gets_total{cache="quiet",result="miss",tier="none"}', values: '0+45x60'}
      - {series: 'cache_gets_total{cache="other",result="hit"}', values: '0+1x60'}
      - {series: 'cache_gets_total{cache="other",result="miss"}', values: '0+1000x60'}
    alert_rule_test:
      - {eval_time: 4m, alertname: TiercelLowHitRate, exp_alerts: []}
      - eval_time: 12m
        alertname: TiercelLowHitRate
        exp_alerts:
          - exp_labels: {severity: warning, cache: 'low'}
            exp_annotations:
              summary: Under 80% of the reads of low are hits.

  # Not at exactly 50%, not for a small server, and not because a second node starts to report.
  - name: TiercelRedisKeySurge
    interval: 15s
    input_series:
      - {series: 'tiercel_redis_keys{server="surge"}', values: '10000x44 15001x60'}
      - {series: 'tiercel_redis_keys{server="half"}', values: '10000x44 15000x60'}
      - {series: 'tiercel_redis_keys{server="small"}', values: '10x44 900x60'}
      - {series: 'tiercel_redis_keys{server="steady",instance="a"}', values: '10000x105'}
      - {series: 'tiercel_redis_keys{server="steady",instance="b"}', values: '_x44 10000x60'}
    alert_rule_test:
      - {eval_time: 11m, alertname: TiercelRedisKeySurge, exp_alerts: []}
      - eval_time: 12m
        alertname: TiercelRedisKeySurge
        exp_alerts:
          - exp_labels: {severity: warning, server: 'surge'}
            exp_annotations:
              summary: The keys on surge are up by over 50% in 10 minutes.
      - {eval_time: 22m, alertname: TiercelRedisKeySurge, exp_alerts: []}

  # From 1,000 a second. Not at 1,990, not for a small server, and not for a restart.
  - name: TiercelRedisCommandSurge
    interval: 15s
    input_series:
      - {series: 'tiercel_redis_commands_total{server="surge"}', values: '0+15000x60 930150+30150x20'}
      - {series: 'tiercel_redis_commands_total{server="almost"}', values: '0+15000x60 929850+29850x20'}
      - {series: 'tiercel_redis_commands_total{server="small"}', values: '0+15x60 1800+900x20'}
      - {series: 'tiercel_redis_commands_total{server="restarted"}', values: '0+15000x60 0+15000x20'}
    alert_rule_test:
      - {eval_time: 15m, alertname: TiercelRedisCommandSurge, exp_alerts: []}
      - eval_time: 18m
        alertname: TiercelRedisCommandSurge
        exp_alerts:
          - exp_labels: {severity: warning, server: 'surge'}
            exp_annotations:
              summary: The commands a second on surge have more than doubled in 10 minutes.

  # Not at exactly 80%, and not where there is no limit.
  - name: TiercelRedisMemoryHigh
    interval: 15s
    input_series:
      - {series: 'tiercel_redis_memory_used_bytes{server="full"}', values: '800x4 801x4'}
      - {series: 'tiercel_redis_memory_max_bytes{server="full"}', values: '1000x9'}
      - {series: 'tiercel_redis_memory_used_bytes{server="unlimited"}', values: '800x9'}
      - {series: 'tiercel_redis_memory_max_bytes{server="unlimited"}', values: '0x9'}
    alert_rule_test:
      - {eval_time: 1m, alertname: TiercelRedisMemoryHigh, exp_alerts: []}
      - eval_time: 2m
        alertname: TiercelRedisMemoryHigh
        exp_alerts:
          - exp_labels: {severity: warning, server: 'full'}
            exp_annotations:
              summary: full uses over 80% of maxmemory.

  # Not at exactly 80%, and not where there is no limit.
  - name: TiercelRedisConnectionsHigh
    interval: 15s
    input_series:
      - {series: 'tiercel_redis_connections{server="full"}', values: '800x4 801x4'}
      - {series: 'tiercel_redis_connections_max{server="full"}', values: '1000x9'}
      - {series: 'tiercel_redis_connections{server="unlimited"}', values: '800x9'}
      - {series: 'tiercel_redis_connections_max{server="unlimited"}', values: '0x9'}
    alert_rule_test:
      - {eval_time: 1m, alertname: TiercelRedisConnectionsHigh, exp_alerts: []}
      - eval_time: 2m
        alertname: TiercelRedisConnectionsHigh
        exp_alerts:
          - exp_labels: {severity: warning, server: 'full'}
            exp_annotations:
              summary: full has over 80% of maxclients connected.

  # Not at 10. A node that cannot read the server reports NaN, which hides nothing.
  - name: TiercelRedisSlowCommands
    interval: 15s
    input_series:
      - {series: 'tiercel_redis_slow_commands{server="slow",instance="a"}', values: '10x4 11x4'}
      - series: 'tiercel_redis_slow_commands{server="slow",instance="b"}'
        values: 'NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN'
    alert_rule_test:
      - {eval_time: 1m, alertname: TiercelRedisSlowCommands, exp_alerts: []}
      - eval_time: 2m
        alertname: TiercelRedisSlowCommands
        exp_alerts:
          - exp_labels: {severity: warning, server: 'slow'}
            exp_annotations:
              summary: slow ran over 10 commands slower than 1 ms in a minute.

  # Until the setting is mended.
  - name: TiercelRedisMonitorBlind
    interval: 15s
    input_series:
      - {series: 'tiercel_redis_monitor_blind{server="blind"}', values: '1x4 0x4'}
    alert_rule_test:
      - eval_time: 1m
        alertname: TiercelRedisMonitorBlind
        exp_alerts:
          - exp_labels: {severity: info, server: 'blind'}
            exp_annotations:
              summary: The settings of blind hide figures from the monitor; tiercel-cli doctor says which.
      - {eval_time: 2m, alertname: TiercelRedisMonitorBlind, exp_alerts: []}

  # For a breaker or for the bus, once for both, and not for one bad scrape.
  - name: TiercelRedisDown
    interval: 15s
    input_series:
      - {series: 'tiercel_breakers_open{instance="a"}', values: '0 1 0 1x6'}
      - {series: 'tiercel_bus_up{instance="a"}', values: '1 0 1 0x6'}
      - {series: 'tiercel_breakers_open{instance="b"}', values: '0x9'}
      - {series: 'tiercel_bus_up{instance="b"}', values: '1 0 1 0x6'}
      - {series: 'tiercel_breakers_open{instance="c"}', values: '0 1 0 1x6'}
      - {series: 'tiercel_bus_up{instance="c"}', values: '1x9'}
    alert_rule_test:
      - {eval_time: 15s, alertname: TiercelRedisDown, exp_alerts: []}
      - {eval_time: 30s, alertname: TiercelRedisDown, exp_alerts: []}
      - eval_time: 2m
        alertname: TiercelRedisDown
        exp_alerts:
          - exp_labels: {severity: critical, instance: 'a'}
            exp_annotations:
              summary: a cannot reach a Redis primary, or does not hear the bus.
          - exp_labels: {severity: critical, instance: 'b'}
            exp_annotations:
              summary: b cannot reach a Redis primary, or does not hear the bus.
          - exp_labels: {severity: critical, instance: 'c'}
            exp_annotations:
              summary: c cannot reach a Redis primary, or does not hear the bus.

  # Not for one bad scrape.
  - name: TiercelInvalidationsPending
    interval: 15s
    input_series:
      - {series: 'tiercel_invalidations_pending{instance="a"}', values: '0 9 0 1x6'}
    alert_rule_test:
      - {eval_time: 15s, alertname: TiercelInvalidationsPending, exp_alerts: []}
      - eval_time: 2m
        alertname: TiercelInvalidationsPending
        exp_alerts:
          - exp_labels: {severity: critical, instance: 'a'}
            exp_annotations:
              summary: Invalidations wait on a, so other nodes may serve old values.

  # Once, though every node reports the same queue.
  - name: TiercelDeadLetters
    interval: 15s
    input_series:
      - {series: 'tiercel_write_behind_dead_letters{cache="views",instance="a"}', values: '0x4 1x4'}
      - {series: 'tiercel_write_behind_dead_letters{cache="views",instance="b"}', values: '0x4 1x4'}
    alert_rule_test:
      - {eval_time: 1m, alertname: TiercelDeadLetters, exp_alerts: []}
      - eval_time: 2m
        alertname: TiercelDeadLetters
        exp_alerts:
          - exp_labels: {severity: critical, cache: 'views'}
            exp_annotations:
              summary: Writes to views were set aside, and are not in the database.

  # Not at 10 s, and not before it has lasted a minute.
  - name: TiercelBinlogLag
    interval: 15s
    input_series:
      - {series: 'tiercel_binlog_lag_seconds{instance="a"}', values: '10x8 11x8'}
    alert_rule_test:
      - {eval_time: 2m, alertname: TiercelBinlogLag, exp_alerts: []}
      - {eval_time: 3m, alertname: TiercelBinlogLag, exp_alerts: []}
      - eval_time: 4m
        alertname: TiercelBinlogLag
        exp_alerts:
          - exp_labels: {severity: critical, instance: 'a'}
            exp_annotations:
              summary: The binlog reader on a is over 10 s behind.

  # For five minutes after each clear, also one from before the first scrape.
  - name: TiercelBinlogCleared
    interval: 15s
    input_series:
      - {series: 'tiercel_binlog_clears_total{instance="a"}', values: '0x40 1x40'}
      - {series: 'tiercel_binlog_clears_total{instance="b"}', values: '1x81'}
    alert_rule_test:
      - eval_time: 1m
        alertname: TiercelBinlogCleared
        exp_alerts:
          - exp_labels: {severity: warning, instance: 'b'}
            exp_annotations:
              summary: The binlog reader on b could not tell which rows changed, and cleared caches.
      - {eval_time: 9m, alertname: TiercelBinlogCleared, exp_alerts: []}
      - eval_time: 11m
        alertname: TiercelBinlogCleared
        exp_alerts:
          - exp_labels: {severity: warning, instance: 'a'}
            exp_annotations:
              summary: The binlog reader on a could not tell which rows changed, and cleared caches.
      - {eval_time: 17m, alertname: TiercelBinlogCleared, exp_alerts: []}

  # For five minutes after each finding.
  - name: TiercelStaleEntry
    interval: 15s
    input_series:
      - {series: 'tiercel_audit_mismatches_total{cache="users",instance="a"}', values: '0x40 1x40'}
    alert_rule_test:
      - {eval_time: 9m, alertname: TiercelStaleEntry, exp_alerts: []}
      - eval_time: 11m
        alertname: TiercelStaleEntry
        exp_alerts:
          - exp_labels: {severity: warning, cache: 'users', instance: 'a'}
            exp_annotations:
              summary: An entry of users differs from the database; the log of a has the key.
      - {eval_time: 17m, alertname: TiercelStaleEntry, exp_alerts: []}

  # For five minutes after each loss, also one from before the first scrape.
  - name: TiercelDataLoss
    interval: 15s
    input_series:
      - {series: 'tiercel_data_losses_total{instance="a"}', values: '0x40 1x40'}
      - {series: 'tiercel_data_losses_total{instance="b"}', values: '1x81'}
    alert_rule_test:
      - eval_time: 1m
        alertname: TiercelDataLoss
        exp_alerts:
          - exp_labels: {severity: critical, instance: 'b'}
            exp_annotations:
              summary: A server that holds data with no other copy restarted or failed over; see the log of b.
      - {eval_time: 9m, alertname: TiercelDataLoss, exp_alerts: []}
      - eval_time: 11m
        alertname: TiercelDataLoss
        exp_alerts:
          - exp_labels: {severity: critical, instance: 'a'}
            exp_annotations:
              summary: A server that holds data with no other copy restarted or failed over; see the log of a.
      - {eval_time: 17m, alertname: TiercelDataLoss, exp_alerts: []}

  # Not at 10 s, and once, though every node reports the same queue.
  - name: TiercelQueueStalled
    interval: 15s
    input_series:
      - {series: 'tiercel_write_behind_lag_seconds{cache="views",instance="a"}', values: '10x4 11x4 0x4'}
      - {series: 'tiercel_write_behind_lag_seconds{cache="views",instance="b"}', values: '10x4 11x4 0x4'}
    alert_rule_test:
      - {eval_time: 1m, alertname: TiercelQueueStalled, exp_alerts: []}
      - eval_time: 2m
        alertname: TiercelQueueStalled
        exp_alerts:
          - exp_labels: {severity: critical, cache: 'views'}
            exp_annotations:
              summary: A queued write to views has waited for over 10 s.
      - {eval_time: 3m, alertname: TiercelQueueStalled, exp_alerts: []}

  # For five minutes after each eviction, also one from before the first scrape.
  - name: TiercelKeysEvicted
    interval: 15s
    input_series:
      - {series: 'tiercel_data_evictions_total{instance="a"}', values: '0x40 1x40'}
      - {series: 'tiercel_data_evictions_total{instance="b"}', values: '1x81'}
    alert_rule_test:
      - eval_time: 1m
        alertname: TiercelKeysEvicted
        exp_alerts:
          - exp_labels: {severity: critical, instance: 'b'}
            exp_annotations:
              summary: A server that holds data with no other copy evicts keys; see the log of b.
      - {eval_time: 9m, alertname: TiercelKeysEvicted, exp_alerts: []}
      - eval_time: 11m
        alertname: TiercelKeysEvicted
        exp_alerts:
          - exp_labels: {severity: critical, instance: 'a'}
            exp_annotations:
              summary: A server that holds data with no other copy evicts keys; see the log of a.
      - {eval_time: 17m, alertname: TiercelKeysEvicted, exp_alerts: []}
