# The logs of every container on a host. Every host can share this file: each keeps its own
# progress, under its node name.

connections:
  kafka:
    type: kafka
    brokers: ["127.0.0.1:9092"]

sinks:
  # Kubernetes with containerd or CRI-O.
  pods:
    from:
      files: ["/var/log/pods/*/*/*.log"]
      parse: cri
      # Through an outage, hold at most this much of the logs that were deleted meanwhile.
      # Past it the oldest is given up, and the loss is reported.
      max_held: 2GiB
    into:
      connection: kafka
      topic: container_logs
      compression: zstd
      headers: {runtime: cri}

  # Docker's json-file log driver.
  docker:
    from:
      files: ["/var/lib/docker/containers/*/*-json.log"]
      parse: docker
    into:
      connection: kafka
      topic: container_logs
      headers: {runtime: docker}
