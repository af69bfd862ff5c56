"""Faults against three daemons and real servers: what scripts/chaos runs."""
