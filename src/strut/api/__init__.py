"""The composition root, and the public Python API: the `Strut` class."""

from strut.api.strut import Strut

__all__ = ["Strut"]
