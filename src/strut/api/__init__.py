"""The public Python API: `Strut`, a blocking facade over the service."""

from strut.api.strut import Strut

__all__ = ["Strut"]
