"""One message for a file that a library cannot read."""

from collections.abc import Iterator
from contextlib import contextmanager

from pertinfer.errors import InputError


@contextmanager
def naming_damage(
    origin: object, kind: str = "an AnnData file", remedy: str = "Download or copy it again."
) -> Iterator[None]:
    """Turn whatever a library raises while it reads a file into a message that names the file."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except (FileNotFoundError, PermissionError) as error:
        raise InputError(f"{origin} is missing or cannot be opened ({error}). {remedy}") from None
    except Exception as error:
        raise InputError(
            f"{origin} is truncated, damaged or not {kind} ({error}). {remedy}"
        ) from None
