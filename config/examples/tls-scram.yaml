# A broker that wants TLS and SCRAM, and lets sinkd create no topics.
# `sinkd check` prints the ACLs that this user needs.

connections:
  kafka:
    type: kafka
    brokers: ["kafka-1.example.com:9093", "kafka-2.example.com:9093"]
    create_topics: false
    properties:
      security.protocol: sasl_ssl
      ssl.ca.location: /etc/sinkd/ca.pem
      sasl.mechanism: SCRAM-SHA-512
      sasl.username: sinkd
      # Read from a file beside this one, at each start and reload.
      # With systemd's LoadCredential=, write "${credential:kafka.password}".
      sasl.password: "${file:kafka.password}"

sinks:
  audit:
    from:
      files: ["/var/log/app/audit.jsonl"]
      parse: json  # each line's own object is the record
    into:
      connection: kafka
      topic: audit
