# Tails app.log, beside this file, into the Iceberg table logs.app under ./lake. It needs no server.
connections:
  lake:
    type: iceberg
    catalog: embedded
    warehouse: ./lake

sinks:
  app_logs:
    from:
      files: app.log
    into:
      connection: lake
      table: logs.app
      partition_by: ["day(timestamp)"]
    commit_interval: 5s
