# For `promtool test rules`. A series has one value a minute, and time() is 0 at the first.
rule_files: [../../systemd/sinkd.rules.yml]
evaluation_interval: 1m

tests:
  - name: a failing sink alerts once, through its retries and a restart of the daemon
    interval: 1m
    input_series:
      - series: sinkd_sink_failing_since_timestamp_seconds{sink="a"}
        values: 0 60x11 stale 60x16 0x9
      - series: sinkd_sink_state{sink="a", state="stalled"}
        values: 0 1 0 1 1 0 1 0 1 1 0 1 0 stale 0 1 0 1 1 0 1 0 1 1 0 1 0 1 1 0 1 0x9
      - series: sinkd_sink_state{sink="a", state="paused"}
        values: 0x11 1 stale 0x26
      - series: sinkd_sink_errors_total{sink="a"}
        values: 0+2x30 60x60
      - series: sinkd_sink_messages_committed_total{sink="a"}
        values: 0x30 100+100x60
      - series: sinkd_sink_caught_up_timestamp_seconds{sink="a"}
        values: 0x30 1860+60x60
      - { series: 'sinkd_sink_commit_interval_seconds{sink="a"}', values: 1x90 }
      - { series: 'sinkd_sink_hydrated{sink="a"}', values: 1x90 }
    promql_expr_test:
      # Each sample is the number of minutes for which an alert has fired.
      - expr: &minutes sum by (alertname, sink, stream, name) (count_over_time(ALERTS{alertstate="firing"}[1d]))
        eval_time: 90m
        exp_samples:
          - { labels: '{alertname="SinkdFailing", sink="a"}', value: 25 } # minutes 6 to 30
    alert_rule_test:
      - alertname: SinkdFailing
        eval_time: 13m
        exp_alerts:
          - exp_labels: { severity: critical, sink: a }
            exp_annotations:
              summary: a has been failing for over 5 minutes
              description: "`sinkd status a` gives the cause and the fix."

  - name: a short stall, a quiet sink, a long commit interval and a first copy are no alert
    interval: 1m
    input_series:
      - series: sinkd_sink_failing_since_timestamp_seconds{sink="quiet"}
        values: 0 60x3 0x85
      - { series: 'sinkd_sink_caught_up_timestamp_seconds{sink="quiet"}', values: 0+60x90 }
      - { series: 'sinkd_sink_commit_interval_seconds{sink="quiet"}', values: 1x90 }
      - { series: 'sinkd_sink_hydrated{sink="quiet"}', values: 1x90 }
      - { series: 'sinkd_sink_caught_up_timestamp_seconds{sink="hourly"}', values: 0x59 3600x30 }
      - { series: 'sinkd_sink_commit_interval_seconds{sink="hourly"}', values: 3600x90 }
      - { series: 'sinkd_sink_hydrated{sink="hourly"}', values: 1x90 }
      - { series: 'sinkd_sink_caught_up_timestamp_seconds{sink="new"}', values: 0x90 }
      - { series: 'sinkd_sink_commit_interval_seconds{sink="new"}', values: 1x90 }
      - { series: 'sinkd_sink_hydrated{sink="new"}', values: 0x90 }
    promql_expr_test:
      - { expr: *minutes, eval_time: 90m, exp_samples: [] }

  - name: a paused sink alerts only as paused, and only after an hour
    interval: 1m
    input_series:
      - { series: 'sinkd_sink_state{sink="a", state="paused"}', values: 1x69 }
      - { series: 'sinkd_sink_failing_since_timestamp_seconds{sink="a"}', values: 1x69 }
      - { series: 'sinkd_sink_state{sink="b", state="paused"}', values: 1x50 0x18 }
      - { series: 'sinkd_sink_caught_up_timestamp_seconds{sink="b"}', values: 0x50 3060+60x18 }
      - { series: 'sinkd_sink_commit_interval_seconds{sink="b"}', values: 1x69 }
      - { series: 'sinkd_sink_hydrated{sink="b"}', values: 1x69 }
    promql_expr_test:
      - expr: *minutes
        eval_time: 69m
        exp_samples:
          - { labels: '{alertname="SinkdSinkPaused", sink="a"}', value: 10 }

  - name: a sink that keeps stalling and recovering is unstable, and is still seen to fall behind
    interval: 1m
    input_series:
      - series: sinkd_sink_failing_since_timestamp_seconds{sink="a"}
        values: 0x3 240 0x3 540 0x3 840 0x3 1140 0x3 1440 0x3 1740 0x3 2040 0x3 2340 0
      - { series: 'sinkd_sink_errors_total{sink="a"}', values: 0+1x40 }
      - { series: 'sinkd_sink_messages_committed_total{sink="a"}', values: 0+100x40 }
      - { series: 'sinkd_sink_caught_up_timestamp_seconds{sink="a"}', values: 0x40 }
      - { series: 'sinkd_sink_commit_interval_seconds{sink="a"}', values: 1x40 }
      - { series: 'sinkd_sink_hydrated{sink="a"}', values: 1x40 }
    promql_expr_test:
      - expr: *minutes
        eval_time: 40m
        exp_samples:
          - { labels: '{alertname="SinkdSinkUnstable", sink="a"}', value: 8 }
          - { labels: '{alertname="SinkdNotKeepingUp", sink="a"}', value: 25 }

  - name: a stream that falls behind alerts while it runs, and not once it has ended
    interval: 1m
    input_series:
      - { series: 'sinkd_stream_state{stream="s", state="RUNNING"}', values: 1x20 0x20 }
      - { series: 'sinkd_stream_caught_up_timestamp_seconds{stream="s"}', values: 0x40 }
      - { series: 'sinkd_stream_commit_interval_seconds{stream="s"}', values: 1x40 }
      - { series: 'sinkd_stream_hydrated{stream="s"}', values: 1x40 }
    promql_expr_test:
      - expr: *minutes
        eval_time: 40m
        exp_samples:
          - { labels: '{alertname="SinkdNotKeepingUp", stream="s"}', value: 5 }

  - name: a stream is failing while it retries, and failed until its next run
    interval: 1m
    input_series:
      - { series: 'sinkd_stream_state{stream="s", state="RUNNING"}', values: 1x9 0x19 1x10 }
      - { series: 'sinkd_stream_state{stream="s", state="FAILED"}', values: 0x9 1x19 0x10 }
      - series: sinkd_stream_failing_since_timestamp_seconds{stream="s"}
        values: 1x29 0x10
    promql_expr_test:
      - expr: *minutes
        eval_time: 40m
        exp_samples:
          - { labels: '{alertname="SinkdFailing", stream="s"}', value: 7 }
          - { labels: '{alertname="SinkdStreamFailed", stream="s"}', value: 20 }

  - name: a loss or a rejection alerts for an hour, also if it came before the first scrape
    interval: 1m
    input_series:
      - { series: 'sinkd_sink_lost_bytes_total{sink="later"}', values: 0x69 500x109 }
      - { series: 'sinkd_sink_lost_bytes_total{sink="at_start"}', values: 500x179 }
      - { series: 'sinkd_sink_lost_bytes_total{sink="never"}', values: 0x179 }
      - { series: 'sinkd_stream_lost_bytes_total{stream="later"}', values: 0x69 500x109 }
      - { series: 'sinkd_stream_lost_bytes_total{stream="at_start"}', values: 500x179 }
      - { series: 'sinkd_sink_records_rejected_total{sink="later"}', values: 0x69 1x109 }
      - { series: 'sinkd_sink_records_rejected_total{sink="at_start"}', values: 1x179 }
      - { series: 'sinkd_stream_records_rejected_total{stream="later"}', values: 0x69 1x109 }
      - { series: 'sinkd_stream_records_rejected_total{stream="at_start"}', values: 1x179 }
    promql_expr_test:
      - expr: *minutes
        eval_time: 179m
        exp_samples:
          - { labels: '{alertname="SinkdDataLost", sink="later"}', value: 60 }
          - { labels: '{alertname="SinkdDataLost", sink="at_start"}', value: 60 }
          - { labels: '{alertname="SinkdDataLost", stream="later"}', value: 60 }
          - { labels: '{alertname="SinkdDataLost", stream="at_start"}', value: 60 }
          - { labels: '{alertname="SinkdRecordsRejected", sink="later"}', value: 60 }
          - { labels: '{alertname="SinkdRecordsRejected", sink="at_start"}', value: 60 }
          - { labels: '{alertname="SinkdRecordsRejected", stream="later"}', value: 60 }
          - { labels: '{alertname="SinkdRecordsRejected", stream="at_start"}', value: 60 }

  - name: much WAL alerts if it stays, and until it is released
    interval: 1m
    input_series:
      - { series: 'sinkd_sink_held_wal_bytes{sink="stuck"}', values: 2147483648x29 }
      - { series: 'sinkd_sink_held_wal_bytes{sink="burst"}', values: 2147483648x9 1000x19 }
      - { series: 'sinkd_stream_held_wal_bytes{stream="s"}', values: 2147483648x29 }
      - { series: 'sinkd_unreleased_wal_bytes{name="old"}', values: 2147483648x19 stale }
      - { series: 'sinkd_unreleased_wal_bytes{name="small"}', values: 1000000x29 }
    promql_expr_test:
      - expr: *minutes
        eval_time: 29m
        exp_samples:
          - { labels: '{alertname="SinkdWalHeld", sink="stuck"}', value: 15 }
          - { labels: '{alertname="SinkdWalHeld", stream="s"}', value: 15 }
          - { labels: '{alertname="SinkdUnreleasedWalHeld", name="old"}', value: 5 }
    alert_rule_test:
      - alertname: SinkdUnreleasedWalHeld
        eval_time: 19m
        exp_alerts:
          - exp_labels: { severity: warning, name: old }
            exp_annotations:
              summary: PostgreSQL keeps 2GiB of WAL for old, which no longer runs
              description: Run it again, or free its slot with `sinkd release old --yes`.

  - name: deleted logs alert if they stay held
    interval: 1m
    input_series:
      - { series: 'sinkd_sink_held_deleted_bytes{sink="stuck"}', values: 4096x29 }
      - { series: 'sinkd_sink_held_deleted_bytes{sink="rotating"}', values: 0 4096 0x9 4096 0x16 }
      - { series: 'sinkd_stream_held_deleted_bytes{stream="s"}', values: 4096x29 }
    promql_expr_test:
      - expr: *minutes
        eval_time: 29m
        exp_samples:
          - { labels: '{alertname="SinkdDeletedLogsHeld", sink="stuck"}', value: 15 }
          - { labels: '{alertname="SinkdDeletedLogsHeld", stream="s"}', value: 15 }

  - name: a warning alerts if it stays
    interval: 1m
    input_series:
      - { series: 'sinkd_sink_warnings{sink="brief"}', values: 1x9 0x19 }
      - { series: 'sinkd_sink_warnings{sink="missing"}', values: 1x29 }
    promql_expr_test:
      - expr: *minutes
        eval_time: 29m
        exp_samples:
          - { labels: '{alertname="SinkdWarning", sink="missing"}', value: 15 }

  - name: a refused reload, an unwritable database and a lost cluster alert unless they are mended soon
    interval: 1m
    input_series:
      - { series: sinkd_config_last_reload_successful, values: 1 0x3 1x4 0x9 1x9 }
      - { series: sinkd_cluster_joined, values: 1 0x3 1x4 0x9 1x9 }
      - { series: sinkd_state_database_writable, values: 1 0x3 1x4 0x9 1x9 }
    promql_expr_test:
      - expr: *minutes
        eval_time: 29m
        exp_samples:
          - { labels: '{alertname="SinkdReloadFailed"}', value: 5 }
          - { labels: '{alertname="SinkdStateDatabaseUnwritable"}', value: 5 }
          - { labels: '{alertname="SinkdOutOfCluster"}', value: 5 }

  - name: a daemon that is down or keeps restarting alerts, but not one restart or another program
    interval: 1m
    input_series:
      - { series: 'up{job="sinkd", instance="down"}', values: 0x9 }
      - { series: 'up{job="sinkd", instance="upgraded"}', values: 1 0 1x7 }
      - { series: 'up{job="node"}', values: 0x9 }
      - { series: 'process_start_time_seconds{job="sinkd", instance="crashing"}', values: 0+60x9 }
      - { series: 'process_start_time_seconds{job="sinkd", instance="upgraded"}', values: 0 90x8 }
      - { series: 'process_start_time_seconds{job="node"}', values: 0+60x9 }
    promql_expr_test:
      - expr: *minutes
        eval_time: 9m
        exp_samples:
          - { labels: '{alertname="SinkdDown"}', value: 5 }
          - { labels: '{alertname="SinkdRestarting"}', value: 6 }
