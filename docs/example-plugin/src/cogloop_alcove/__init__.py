from cogloop_alcove.learner import Alcove

__all__ = ["Alcove"]
