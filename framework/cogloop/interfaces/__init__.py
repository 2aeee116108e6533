"""What a plugin implements: one module an interface."""
