"""Measured data to what a plan needs: a history to peaks and a trend, and a load test to a profile."""
