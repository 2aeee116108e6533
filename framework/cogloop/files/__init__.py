"""Files that are written whole, and read in every later release."""
