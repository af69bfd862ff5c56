# An application's logs into two topics. Rotation needs no setting.

connections:
  kafka:
    type: kafka
    brokers: ["${KAFKA_BROKER:-127.0.0.1:9092}"]

sinks:
  # Each line becomes {"message", "path", "offset", "host", "timestamp"}, plus the fields.
  app_logs:
    from:
      files: ["/var/log/app/**/*.log"]  # ** spans any number of folders
      exclude: ["/var/log/app/**/debug.log"]
      fields: {service: shop, environment: "${ENVIRONMENT:-production}"}
    into:
      connection: kafka
      topic: app_logs

  # Each line goes as it is, and only those written after the sink is created.
  access_logs:
    from:
      files: /var/log/nginx/access.log
    into:
      connection: kafka
      topic: access_logs
      partitions: 6  # used only if sinkd creates the topic
    format: text
    snapshot: false
