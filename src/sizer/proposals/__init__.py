"""Proposed fleets: one reader for each kind of source, and the pairing of what they read with services."""
