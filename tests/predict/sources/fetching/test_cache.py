import os
import subprocess
import sys

from render.predict.sources.fetching.cache import Cache, Fetched
from render.predict.sources.fetching.references import IndexedChart
from tests.support.charts import archive
from tests.support.commands import render, write_files
from tests.support.fetching import LOST_CLAIM, packaged


def test_a_damaged_entry_is_not_believed(diff, chart_upgrade, home):
    diff(*chart_upgrade, "--fetch")
    for blob in (home / "cache/render/sha256").iterdir():
        blob.write_bytes(packaged("1.0.0"))
    assert not diff(*chart_upgrade).complete
    assert diff(*chart_upgrade, "--fetch").lost == LOST_CLAIM


def test_what_does_not_open_is_not_kept(diff, chart_upgrade, upstream, home):
    upstream.pages["/wiki-2.0.0.tgz"] = archive({"README.md": "no chart"})
    assert "has no Chart.yaml" in diff(*chart_upgrade, "--fetch").said
    assert len(list(home.glob("cache/render/sha256/*"))) == 1


def test_an_entry_that_does_not_open_is_downloaded_again(diff, chart_upgrade, upstream, home):
    key = repr(IndexedChart(upstream.url, "wiki", "2.0.0"))
    Cache(home / "cache/render").put([key], Fetched(b"<html>Back soon</html>", "2.0.0"))
    assert diff(*chart_upgrade, "--fetch").lost == LOST_CLAIM


def test_a_cache_that_cannot_be_written_costs_only_a_remark(chart_upgrade, home, sides):
    write_files(home, {"cache": "a file"})
    result = render("diff", *sides(*chart_upgrade), "--fetch")
    assert (result.status, "The cache cannot be written" in result.err) == (1, True)


def test_what_was_not_used_for_long_is_dropped(diff, chart_upgrade, home):
    old = write_files(home, {"cache/render/sha256/old": "x"}) / "cache/render/sha256/old"
    os.utime(old, (0, 0))
    diff(*chart_upgrade, "--fetch")
    assert (old.exists(), len(list(old.parent.iterdir()))) == (False, 2)


def test_runs_at_once_share_it(chart_upgrade, sides, diff):
    command = [sys.executable, "-m", "render", "diff", *sides(*chart_upgrade), "--fetch"]
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    runs = [subprocess.Popen(command, **pipes) for _ in range(2)]
    assert [(run.communicate()[1], run.returncode) for run in runs] == [(b"", 1)] * 2
    assert diff(*chart_upgrade).lost == LOST_CLAIM
