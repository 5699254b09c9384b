# Examples, for the metrics of `nonobatch serve`. Fit the thresholds to your runs.
groups:
  - name: nonobatch
    rules:
      - alert: NonobatchServerDown
        expr: up{job="nonobatch"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The server does not answer. Its runs resume when it is back.
      - alert: NonobatchRedisDown
        expr: nonobatch_redis_up == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: The server cannot reach Redis, so no run advances.
      - alert: NonobatchNoWorkers
        expr: nonobatch_backlog_puzzles > 0 and nonobatch_workers == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Puzzles are waiting, and no worker is alive.
      - alert: NonobatchStalled
        # The window must be longer than the runs' timeout, since one hard puzzle may take all of that.
        expr: >-
          nonobatch_backlog_puzzles > 0
          and sum without (verdict) (increase(nonobatch_puzzles_total[30m])) == 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Puzzles are waiting, and none has had a result for half an hour.
      - alert: NonobatchRunFailing
        expr: nonobatch_failing_runs > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A run keeps failing. The message in its status says why.
      - alert: NonobatchErrorVerdicts
        expr: increase(nonobatch_puzzles_total{verdict="error"}[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: Puzzles have the verdict error. Each row's message says why.
      - alert: NonobatchCrashes
        expr: increase(nonobatch_crashes_total[15m]) > 5
        labels: {severity: warning}
        annotations:
          summary: Solver processes keep dying, perhaps for want of memory.
      - alert: NonobatchLeasesExpiring
        expr: increase(nonobatch_expired_leases_total[15m]) > 5
        labels: {severity: warning}
        annotations:
          summary: Workers keep going silent. Look at their machines and the network.
      - alert: NonobatchRedisNearlyFull
        expr: nonobatch_redis_memory_bytes / nonobatch_redis_memory_limit_bytes > 0.9
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Redis is nearly full. Collect or purge runs, or raise its maxmemory.
      - alert: NonobatchRunsWaitForRoom
        expr: nonobatch_runs_waiting_for_room > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Runs are slowed or held up, as Redis is over 60% full. Free some of it, or raise its maxmemory.
      - alert: NonobatchDiskNearlyFull
        expr: nonobatch_disk_free_bytes < 2e9
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The server's data folder has under 2 GB left. Delete old runs.
