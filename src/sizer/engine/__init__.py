"""The calculation. It does no I/O, and knows neither the files' formats nor the output's."""
