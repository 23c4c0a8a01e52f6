"""The calculation: models in, results out. It does no I/O and knows no format."""
