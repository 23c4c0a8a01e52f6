"""Results to text. Each output format is one module, and one row of the table in `cli/formats.py`."""
