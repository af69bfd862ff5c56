# PostgreSQL into Kafka: each table's rows, then its changes, in Debezium's envelope.
# `sinkd check` tests the server and the role, and prints the SQL for whatever is missing.

connections:
  kafka:
    type: kafka
    brokers: ["127.0.0.1:9092"]
  shop:
    type: postgres
    # Any URL that libpq takes. For TLS, add ?sslmode=verify-full&sslrootcert=/etc/sinkd/ca.pem
    url: "postgresql://sinkd@127.0.0.1:5432/shop"
    password: "${file:shop.password}"

sinks:
  # One table. sinkd makes a slot and a publication, both named sinkd_orders_sink. They outlast
  # the sink, and the slot holds WAL, until `sinkd release orders_sink --yes`.
  orders_sink:
    from: {connection: shop, table: public.orders}
    into: {connection: kafka, topic: orders_sink}
    format: json
    envelope: debezium

  # A whole schema through one slot, with a topic for each table. A table that is created later
  # is copied too.
  crm:
    from:
      connection: shop
      tables: ["crm.*"]
      exclude: ["crm.*_tmp"]
    into:
      connection: kafka
      topic: "shop.{schema}.{table}"
    overrides:
      crm.users:
        exclude_columns: [password_hash]
