"""The public Python API: the `Strut` class, over the `parts` that it is made of."""

from strut.api.strut import Strut

__all__ = ["Strut"]
