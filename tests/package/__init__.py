"""Tests of the Debian package, under a real systemd: `scripts/test --package`."""
