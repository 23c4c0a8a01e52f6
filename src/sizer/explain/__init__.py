"""The engine's numbers as sentences: why a fleet fails, why one was chosen, and what is doubtful about it."""
