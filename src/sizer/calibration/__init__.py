"""Measurements in, a profile out."""
