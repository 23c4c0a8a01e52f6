"""The functions that `import sizer` offers, and that the commands call."""
