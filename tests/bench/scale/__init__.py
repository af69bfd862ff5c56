"""Many sinks, many tables, failover and `verify`."""
