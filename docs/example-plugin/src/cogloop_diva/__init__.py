from cogloop_diva.learner import Diva

__all__ = ["Diva"]
