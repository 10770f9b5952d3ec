"""Text from users' files, in pieces of bounded length."""

import csv
import io
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO

from pertinfer.errors import InputError
from pertinfer.io.tables import decoding
from pertinfer.io.tables.compression import open_bytes

MAX_LINE_LENGTH = 16_000_000  # characters; it keeps a file without line ends out of memory
_BLOCK_LENGTH = 8_000_000  # characters that are parsed at once
# Each column of a block takes time to set up, so a wide table is parsed several blocks at once.
_COLUMNS_PER_BLOCK, _MOST_BLOCKS = 3000, 4
# A file's layout is judged by so many lines or, if they are long, by so many characters.
HEAD_LINES = 200
HEAD_LENGTH = 300_000
_MAX_LINES_IN_CELL = 100  # a quote that stays open for longer is a stray one


@contextmanager
def open_text(path: Path) -> Iterator[IO[str]]:
    """Open text, compressed or not, or a workbook. Whatever goes wrong is an InputError."""
    try:
        with open_bytes(path) as stream:
            start = decoding.start_of(path, stream)
        if start.startswith(decoding.WORKBOOK_START):
            yield io.StringIO(decoding.workbook_text(path.resolve(), path.stat().st_mtime_ns))
        else:
            with open_bytes(path) as stream:
                yield io.TextIOWrapper(stream, encoding=decoding.encoding_of(path, start))
    except UnicodeError:
        raise InputError(f"{path} {decoding.NOT_TEXT}") from None
    except csv.Error:
        raise InputError(f"{path} has a cell that never ends. Close its quotes.") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}. Give a readable file.") from None


def check_is_data(path: Path) -> None:
    """Refuse an empty file, a web page or a Git LFS pointer, for readers of other formats."""
    with open_text(path) as stream:
        first_lines(path, stream)


def first_lines(path: Path, stream: IO[str]) -> list[str]:
    """Read enough lines to judge a table's layout by."""
    lines: list[str] = []
    content = length = 0
    while line := _next_line(path, stream):
        lines.append(line)
        if line.strip() and not line.startswith("#"):
            content, length = content + 1, length + len(line)
        enough = content >= HEAD_LINES or (length > HEAD_LENGTH and content > 5)
        if enough or len(lines) > HEAD_LENGTH:
            break
    start = "".join(lines[:HEAD_LINES]).lstrip()
    if not start:
        raise InputError(f"{path} is empty. Download or copy it again.")
    if start.startswith("version https://git-lfs"):
        raise InputError(f"{path} is a Git LFS pointer, not the data. Run `git lfs pull`.")
    if start[:9].lower().startswith(("<!doctype", "<html", "<?xml")):
        raise InputError(f"{path} is a web page, not a table. Download the data again.")
    if "\0" in start:
        raise InputError(f"{path} is not UTF-8 text. Unpack it, or save it as UTF-8.")
    return lines


def text_blocks(
    path: Path, stream: IO[str], skipped: int, columns: int = 1
) -> Iterator[tuple[str, range]]:
    """Yield the text after `skipped` lines in blocks, with the lines of each counted from 0."""
    for _ in range(skipped):
        stream.readline()
    lines = range(skipped)
    length = _BLOCK_LENGTH * min(1 + columns // _COLUMNS_PER_BLOCK, _MOST_BLOCKS)
    while text := _next_block(path, stream, length):
        lines = range(lines.stop, lines.stop + text.count("\n"))
        yield text, lines


def _next_line(path: Path, stream: IO[str]) -> str:
    line = stream.readline(MAX_LINE_LENGTH)
    if len(line) == MAX_LINE_LENGTH:
        raise InputError(f"{path} has a line of over {MAX_LINE_LENGTH:,} characters. Give a table.")
    return line


def _next_block(path: Path, stream: IO[str], length: int) -> str:
    """Read whole lines, and do not stop inside a quoted cell."""
    parts = [stream.read(length), _next_line(path, stream)]
    quotes = sum(part.count('"') for part in parts if '"' in part)
    more = islice(iter(lambda: _next_line(path, stream), ""), _MAX_LINES_IN_CELL)
    while quotes % 2 and (line := next(more, "")):
        parts.append(line)
        quotes += line.count('"')
    return "".join(parts)
