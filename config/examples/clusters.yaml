# Clusters group sinks, so that they stop and start together:
#
#   sinkd scale bulk 0    pauses both archive sinks
#   sinkd scale bulk 2    resumes them where they stopped

clusters:
  default: {replicas: 1}
  bulk: {replicas: 2}  # a sink runs on one replica at a time, and moves if that one goes

connections:
  kafka:
    type: kafka
    brokers: ["127.0.0.1:9092"]

# sinkd ignores a top-level key that starts with x-, so it can hold shared settings.
x-archive: &archive
  cluster: bulk
  commit_interval: 10s
  stall_after: 2m
  retry: {initial: 5s, max: 5m}

sinks:
  payments:
    from: {files: ["/var/log/payments/*.log"]}
    into: {connection: kafka, topic: payments}

  web_archive:
    <<: *archive
    from: {files: ["/srv/archive/web/**/*.log"]}
    into: {connection: kafka, topic: web_archive}

  mail_archive:
    <<: *archive
    from: {files: ["/srv/archive/mail/**/*.log"]}
    into: {connection: kafka, topic: mail_archive}
    commit_interval: 30s  # a sink's own key wins over the shared one
