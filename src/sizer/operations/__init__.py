"""The Python API, which the commands call too. Each operation puts the engine to work, and gives a result."""
