"""The standard models of category learning."""

from cogloop_classics.alcove import Alcove

__all__ = ["Alcove"]
