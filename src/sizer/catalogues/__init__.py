"""Machine types: reading a list of them, and finding one by its name."""
