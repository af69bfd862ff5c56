# Prometheus alerts for sinkd. Add this file to `rule_files`, and name the scrape job `sinkd`.
# docs/operating.md says what to do about each.
groups:
  - name: sinkd-delivery
    rules:
      # `failing_since` holds through retries, unlike the state. The ranges bridge a restart.
      - alert: SinkdFailing
        expr: |
          last_over_time(sinkd_sink_failing_since_timestamp_seconds[2m]) > 0
            unless ignoring (state) min_over_time(sinkd_sink_state{state="paused"}[2m]) == 1
          or
          last_over_time(sinkd_stream_failing_since_timestamp_seconds[2m]) > 0
            and ignoring (state) max_over_time(sinkd_stream_state{state="RUNNING"}[2m]) == 1
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "{{ or $labels.sink $labels.stream }} has been failing for over 5 minutes"
          description: "`sinkd status {{ or $labels.sink $labels.stream }}` gives the cause and the fix."

      # An outage that has ended meets both conditions for 15 minutes at most.
      - alert: SinkdSinkUnstable
        expr: |
          increase(sinkd_sink_errors_total[15m]) > 2
            and increase(sinkd_sink_messages_committed_total[15m]) > 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.sink }} keeps stalling and recovering"
          description: "`sinkd history {{ $labels.sink }} --since 1h` shows the errors."

      # A first copy may take as long as it likes, and lasting failure has its own alert.
      - alert: SinkdNotKeepingUp
        expr: |
          time() - sinkd_sink_caught_up_timestamp_seconds - sinkd_sink_commit_interval_seconds > 300
            and sinkd_sink_hydrated == 1
            unless ignoring (state) sinkd_sink_state{state="paused"} == 1
            unless min_over_time(sinkd_sink_failing_since_timestamp_seconds[5m]) > 0
          or
          time() - sinkd_stream_caught_up_timestamp_seconds - sinkd_stream_commit_interval_seconds > 300
            and sinkd_stream_hydrated == 1
            and ignoring (state) sinkd_stream_state{state="RUNNING"} == 1
            unless min_over_time(sinkd_stream_failing_since_timestamp_seconds[5m]) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ or $labels.sink $labels.stream }} is not keeping up with its source"
          description: "`sinkd status {{ or $labels.sink $labels.stream }}` shows its rate and lag."

      - alert: SinkdSinkPaused
        expr: sinkd_sink_state{state="paused"} == 1
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.sink }} has been paused for over an hour"
          description: "`sinkd status {{ $labels.sink }}` says why."

      - alert: SinkdStreamFailed
        expr: sinkd_stream_state{state="FAILED"} == 1
        labels:
          severity: critical
        annotations:
          summary: "The last run of {{ $labels.stream }} failed"
          description: "`sinkd stream status {{ $labels.stream }}` gives the cause and the fix."

      # What is found at start-up is counted before the first scrape, where `increase` misses it.
      - alert: SinkdDataLost
        expr: |
          increase(sinkd_sink_lost_bytes_total[1h]) > 0
          or sinkd_sink_lost_bytes_total > 0 unless sinkd_sink_lost_bytes_total offset 1h
          or increase(sinkd_stream_lost_bytes_total[1h]) > 0
          or sinkd_stream_lost_bytes_total > 0 unless sinkd_stream_lost_bytes_total offset 1h
        labels:
          severity: critical
        annotations:
          summary: "Data left the source of {{ or $labels.sink $labels.stream }} undelivered"
          description: "The relation `rejected_records` has each range and its reason."

      - alert: SinkdRecordsRejected
        expr: |
          increase(sinkd_sink_records_rejected_total[1h]) > 0
          or sinkd_sink_records_rejected_total > 0 unless sinkd_sink_records_rejected_total offset 1h
          or increase(sinkd_stream_records_rejected_total[1h]) > 0
          or sinkd_stream_records_rejected_total > 0 unless sinkd_stream_records_rejected_total offset 1h
        labels:
          severity: warning
        annotations:
          summary: "{{ or $labels.sink $labels.stream }} has skipped records"
          description: "The relation `rejected_records` has each one and its reason."

  - name: sinkd-disks
    rules:
      - alert: SinkdWalHeld
        expr: sinkd_sink_held_wal_bytes > 2^30 or sinkd_stream_held_wal_bytes > 2^30
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "PostgreSQL keeps {{ humanize1024 $value }}B of WAL for {{ or $labels.sink $labels.stream }}"
          description: "Get the job running, or end the server's oldest transaction, before the disk fills."

      - alert: SinkdUnreleasedWalHeld
        expr: sinkd_unreleased_wal_bytes > 2^30
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "PostgreSQL keeps {{ humanize1024 $value }}B of WAL for {{ $labels.name }}, which no longer runs"
          description: "Run it again, or free its slot with `sinkd release {{ $labels.name }} --yes`."

      - alert: SinkdDeletedLogsHeld
        expr: sinkd_sink_held_deleted_bytes > 0 or sinkd_stream_held_deleted_bytes > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ or $labels.sink $labels.stream }} holds {{ humanize1024 $value }}B of deleted logs"
          description: "Get the job running. Do not restart the daemon: it may hold the only copy."

      - alert: SinkdWarning
        expr: sinkd_sink_warnings > 0 or sinkd_stream_warnings > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ or $labels.sink $labels.stream }} has a warning, such as a log that is missing"
          description: "`sinkd status {{ or $labels.sink $labels.stream }}` shows it."

  - name: sinkd-daemon
    rules:
      - alert: SinkdDown
        expr: up{job="sinkd"} == 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "sinkd on {{ $labels.instance }} does not answer"
          description: "See `systemctl status sinkd`, and the target's error in Prometheus."

      - alert: SinkdRestarting
        expr: changes(process_start_time_seconds{job="sinkd"}[30m]) > 3
        labels:
          severity: warning
        annotations:
          summary: "sinkd on {{ $labels.instance }} keeps restarting"
          description: "`journalctl -u sinkd` says how it ended each time."

      - alert: SinkdReloadFailed
        expr: sinkd_config_last_reload_successful == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "sinkd on {{ $labels.instance }} refused its configuration, and runs on the one before"
          description: "`sinkd reload --dry-run` lists the mistakes. Mend them before any restart."

      - alert: SinkdStateDatabaseUnwritable
        expr: sinkd_state_database_writable == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "sinkd on {{ $labels.instance }} cannot write its state database"
          description: "Free or repair the state folder's disk. Delivery goes on meanwhile."

      - alert: SinkdOutOfCluster
        expr: sinkd_cluster_joined == 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "sinkd on {{ $labels.instance }} cannot take part in the cluster {{ $labels.cluster }}"
          description: "`sinkd status` there says why. It can take no job over meanwhile."
