import gzip
import io
import itertools
import logging
import re

import numpy as np
import pytest
import tqdm.std

from pertinfer.io.tables.compression import open_bytes
from pertinfer.progress import with_progress


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def work(monkeypatch):
    """Runs ten pieces of so many seconds each, by a clock that only they move."""
    now = [0.0]
    monkeypatch.setattr(tqdm.std, "time", lambda: now[0])

    def run(seconds):
        for expected, piece in enumerate(with_progress(range(10), 10, "Counting")):
            assert piece == expected
            now[0] += seconds

    return run


def test_a_short_step_shows_nothing(work, capsys):
    work(0.1)
    assert capsys.readouterr() == ("", "")


def test_a_terminal_gets_one_bar_that_is_redrawn(work, monkeypatch):
    monkeypatch.setattr("sys.stderr", terminal := Terminal())
    work(3)
    assert re.search(r"\rCounting:  40% \|.{20}\| 00:12 so far, 00:18 left", terminal.getvalue())
    assert "\n" not in terminal.getvalue()


@pytest.mark.parametrize("stream", [io.StringIO, Terminal])
def test_a_job_writes_the_same_lines_to_its_log_and_to_stderr(work, stream, monkeypatch, caplog):
    caplog.set_level(logging.INFO, "pertinfer")
    monkeypatch.setattr("sys.stderr", shown := stream())
    work(3)
    lines = shown.getvalue().splitlines()
    assert caplog.messages == ["Counting: 10 pieces of work", *lines]
    assert len(lines) == 5  # no more often than every five seconds
    assert lines[1] == "Counting:  40% |========            | 00:12 so far, 00:18 left"


def test_a_slow_read_shows_how_much_of_the_packed_file_is_done(tmp_path, monkeypatch, capsys):
    content = np.random.default_rng(0).integers(4, size=4_000_000, dtype=np.uint8).tobytes()
    (path := tmp_path / "counts.gz").write_bytes(gzip.compress(content, 1))
    monkeypatch.setattr(tqdm.std, "time", itertools.count(step=6).__next__)
    with open_bytes(path) as stream:
        assert b"".join(iter(lambda: stream.read(100_000), b"")) == content
    shares = [int(share) for share in re.findall(r"counts.gz: +(\d+)%", capsys.readouterr().err)]
    assert shares == sorted(shares)
    assert shares[0] < 60 < shares[-1] <= 100
