"""The BM25 formula, for plain numbers and for numpy arrays alike. It does not import numpy."""

from typing import Any, TypeVar

Numbers = TypeVar("Numbers", bound=Any)


def length_norm(length: Numbers, mean_length: float, *, k1: float = 1.5, b: float = 0.75) -> Numbers:
    """The count at which a term reaches half of its greatest weight, in a text of this length."""
    norm: Numbers = (length * b / mean_length + (1 - b)) * k1
    return norm


def term_weight(idf: float, count: Numbers, norm: Numbers) -> Numbers:
    """What a term that occurs `count` times adds to a text's score. `norm` is the text's `length_norm`."""
    weight: Numbers = count * idf / (count + norm)
    return weight
