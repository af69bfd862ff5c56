# A stack trace stays in one record with the line that it belongs to.

connections:
  kafka:
    type: kafka
    brokers: ["127.0.0.1:9092"]

sinks:
  java_logs:
    from:
      files: ["/var/log/billing/*.log"]
      multiline:
        # A record starts at each line that begins with a date.
        # Single quotes keep the backslashes as they are.
        start: '^\d{4}-\d{2}-\d{2}'
        # The last record goes once nothing has followed it for this long.
        timeout: 2s
      max_line: 512KiB
    into:
      connection: kafka
      topic: billing_logs
    # A record that the topic can never take is noted in rejected_records, and the sink goes on.
    on_bad_record: skip
