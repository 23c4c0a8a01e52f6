"""Amounts: their units, reading them from text, and showing them."""
