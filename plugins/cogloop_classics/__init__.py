"""The standard models of category learning."""

from cogloop_classics.alcove import Alcove
from cogloop_classics.background_noise import BackgroundNoise
from cogloop_classics.exit import Exit
from cogloop_classics.gcm import GCM
from cogloop_classics.prototype import Prototype
from cogloop_classics.rational import Rational
from cogloop_classics.read_out import ReadOut
from cogloop_classics.rescorla_wagner import RescorlaWagner
from cogloop_classics.sustain import Sustain

__all__ = [
    "GCM",
    "Alcove",
    "BackgroundNoise",
    "Exit",
    "Prototype",
    "Rational",
    "ReadOut",
    "RescorlaWagner",
    "Sustain",
]
