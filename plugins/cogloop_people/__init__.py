"""Experiments with people, for `cogloop battery`: a file each, with its design and its data."""

from cogloop_people.groups import GroupResults
from cogloop_people.models import CategoryLearning, Familiarisation

__all__ = ["CategoryLearning", "Familiarisation", "GroupResults"]
