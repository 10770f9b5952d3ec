"""The one error that users are meant to see."""

import logging
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from numbers import Integral
from pathlib import Path


class InputError(ValueError):
    """Bad input or settings. The message names the file, the place and the remedy."""


def examples(names: Iterable[object], most: int = 3) -> str:
    """Quote the first few names for a message."""
    listed = list(names)
    shown = ", ".join(repr(str(name)) for name in listed[:most])
    return shown if len(listed) <= most else f"{shown} and {len(listed) - most:,} more"


def counted(number: int, noun: str) -> str:
    """As in `1 pathway` and `1,049 pathways`."""
    return f"{number:,} {noun}{'s' * (number != 1)}"


def check_choice(setting: str, value: str | None, choices: tuple[str, ...]) -> None:
    if value is not None and value not in choices:
        raise InputError(f"The {setting} is {value!r}. Choose one of: {', '.join(choices)}.")


def check_count(name: str, value: int, least: int) -> None:
    """Refuse a setting that is not a whole number of at least `least`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or value < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")


@contextmanager
def writing(path: Path, remedy: str = "Choose") -> Iterator[None]:
    """Name the path if the disk is full or cannot be written, whichever library finds that out."""
    try:
        yield
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno else error
        raise InputError(
            f"Cannot write {path}: {reason}. {remedy} a folder that you may write to and has room."
        ) from None


@contextmanager
def exit_on_user_error() -> Iterator[None]:
    """End the process with one message, and no traceback, for what the user can mend."""
    try:
        yield
    except InputError as error:
        message = str(error)
    except OSError as error:
        message = f"{error.filename}: {error.strerror}." if error.filename else str(error)
    else:
        return
    logging.getLogger("pertinfer").error(message)
    sys.exit(1)
