"""`scripts/bench iceberg`. Each part returns the figures that miss their limits."""
