import matplotlib
import pandas as pd
import pytest

from pertinfer.plots import fonts, style
from pertinfer.plots.style import Plot, notice


def saved(title, stem):
    Plot(lambda _: notice("Γ of TP53"), pd.DataFrame({"a": [1]}), title, "simulated").save(stem)
    return matplotlib.image.imread(f"{stem}.png")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("title", ["Common: 3 × −1", "Rare: Жé"])
def test_a_figure_looks_as_with_the_whole_font(title, tmp_path, monkeypatch, caplog):
    assert len(fonts.font_families()) == 2
    small = saved(title, tmp_path / "small")
    monkeypatch.setattr(style, "font_families", lambda: [fonts.WHOLE_FONT])
    assert abs(small - saved(title, tmp_path / "whole")).mean() < 0.005
    assert not caplog.records


def test_a_users_font_stays():
    with matplotlib.rc_context({"font.family": "serif"}):
        assert fonts.font_families() == ["serif"]


def test_without_a_cache_the_whole_font_serves(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    monkeypatch.setattr(fonts, "_registered_copy", fonts._registered_copy.__wrapped__)
    assert fonts.font_families() == ["sans-serif"]
