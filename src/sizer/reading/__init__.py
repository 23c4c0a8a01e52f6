"""Files to data that remembers its lines: YAML, CSV and their validation."""
