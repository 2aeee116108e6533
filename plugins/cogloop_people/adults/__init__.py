"""Adults learn categories from feedback."""
