# yaml-language-server: $schema=/usr/share/sinkd/sinkd.schema.json
#
# sinkd's configuration. As it stands it is valid and runs no sinks.
#
# After an edit, `systemctl reload sinkd` tests it, and applies it if it passes.
# Files named sinkd.d/*.yaml beside this one are merged in.
# The manual and more examples are in /usr/share/doc/sinkd.

# Where the history and the control socket live.
# Named here so that commands typed in a shell find it too. Without this line it is
# $STATE_DIRECTORY, which systemd sets, or else ./state beside this file.
state_dir: /var/lib/sinkd

# This host's name in Kafka keys and in the stored progress. Keep it stable.
# The default is the host name at the first start.
#node: web-1

log:
  level: info   # debug, info, warning or error
  format: text  # or json

history:
  keep: 90d

# To ship a log or capture a table, uncomment the lines that you need and fill them in.
#connections:
#  kafka:
#    type: kafka
#    brokers: ["127.0.0.1:9092"]
#  shop:
#    type: postgres
#    url: "postgresql://sinkd@127.0.0.1:5432/shop"
#    # Or "${credential:NAME}", which systemd hands over: see installing.md.
#    password: "${file:shop.password}"
#
#sinks:
#  app_logs:
#    from:
#      files: ["/var/log/app/*.log"]
#    into:
#      connection: kafka
#      topic: app_logs
#  orders_sink:
#    from:
#      connection: shop
#      table: public.orders
#    into:
#      connection: kafka
#      topic: orders_sink
