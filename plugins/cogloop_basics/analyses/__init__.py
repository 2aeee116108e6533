"""Statistics over the runs of a sweep."""
