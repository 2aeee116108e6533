"""Models held against the distances of a group of subjects."""
