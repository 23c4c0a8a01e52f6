"""Results to text: one module for each format, with a function for each result that it writes."""
