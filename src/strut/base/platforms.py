"""The systems that Strut runs on."""

from strut.base.errors import InputError


def require_posix() -> None:
    """Locks, sandboxes and the model process all rest on it."""
    try:
        import fcntl  # noqa: F401
    except ImportError:
        raise InputError(
            "Strut runs on Linux and macOS. On Windows, install it inside WSL 2 (`wsl --install`)."
        ) from None
