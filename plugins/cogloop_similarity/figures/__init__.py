"""Pictures of representations, and of how alike they are."""
