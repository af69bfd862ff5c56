"""Sinks with no replica, which need no broker."""

PARKED = {
    "clusters": {"default": {"replicas": 0}},
    "connections": {"kafka": {"type": "kafka", "brokers": "127.0.0.1:1"}},
    "sinks": {
        name: {"from": {"files": "logs/*.log"}, "into": {"connection": "kafka", "topic": name}}
        for name in ("app", "a_longer_name")
    },
}
