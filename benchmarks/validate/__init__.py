"""Prove calibrated predictions on real servers. docs/reference/measurements.md has the method."""
