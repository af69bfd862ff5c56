# Work that starts and ends. `sinkd stream run NAME` runs one, with a daemon or without.

connections:
  shop: {type: postgres, url: "postgresql://sinkd@127.0.0.1:5432/shop"}
  copy: {type: postgres, url: "postgresql://sinkd@127.0.0.1:5432/shop_copy"}

streams:
  # Copies a schema, and follows it until `sinkd stream finish move`.
  move:
    mode: cdc
    from: {connection: shop, tables: ["public.*"]}
    into: {connection: copy, table: "{schema}.{table}"}

  # Each run replaces the last one's files. A load needs only the right to SELECT.
  big_orders:
    mode: load
    from:
      connection: shop
      name: big_orders
      query: SELECT * FROM orders WHERE total > 1000
    into: {directory: export, if_not_empty: replace}
    format: csv
    limits: {elapsed_time: 1h}
