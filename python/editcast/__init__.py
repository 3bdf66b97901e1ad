"""Predicts how much editing a machine translation needs, and learns from every post-edit."""

from ._commands import evaluate, features, train
from ._estimator import Estimator
from ._native import VERSION, Error, Record
from ._records import hter, read, strip

__all__ = ["Error", "Estimator", "Record", "evaluate", "features", "hter", "read", "strip", "train"]
__version__ = VERSION
