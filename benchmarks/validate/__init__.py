"""Prove calibrated predictions on real servers. docs/measurements.md has the method."""
