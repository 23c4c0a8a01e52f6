"""What sizer reasons about, as plain types. Nothing here reads a file."""
