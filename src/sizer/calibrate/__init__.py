"""A profile fitted to the rows of a load test."""
