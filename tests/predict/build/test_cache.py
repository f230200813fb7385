import os
from concurrent.futures import ThreadPoolExecutor

from render import limits
from render.predict.build.cache import BuildCache


def test_a_value_comes_back_in_another_run_as_it_was(tmp_path):
    value = {"b": [1, 1.5, True, None], "a": "é 😀"}
    BuildCache(tmp_path / "builds").put("a1", value)
    assert repr(BuildCache(tmp_path / "builds").get("a1")) == repr(value)
    assert BuildCache(tmp_path / "builds").get("a2") is None


def test_an_entry_under_another_name_is_a_missing_one(tmp_path):
    cache = BuildCache(tmp_path)
    cache.put("a1", "one")
    (tmp_path / "a/a1").rename(tmp_path / "a/a2")
    assert cache.get("a2") is None


def test_a_folder_that_cannot_be_written_keeps_nothing(tmp_path):
    (tmp_path / "file").touch()
    cache = BuildCache(tmp_path / "file" / "builds")
    cache.put("a1", "one")
    cache.trim()
    assert cache.get("a1") is None


def test_what_was_used_longest_ago_goes_first(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "BUILD_CACHE_BYTES", 16 * 2 * 4096)
    cache, keys = BuildCache(tmp_path), ["a1", "a2", "a3"]
    for second, key in enumerate(keys):
        cache.put(key, key)
        os.utime(tmp_path / "a" / key, (second, second))
    cache.get("a1")
    cache.trim()
    assert [cache.get(key) for key in keys] == ["a1", None, "a3"]


def test_runs_at_once_read_a_whole_entry_each(tmp_path):
    value = list(range(20_000))

    def write_and_read(_):
        cache = BuildCache(tmp_path)
        cache.put("a1", value)
        cache.trim()
        return cache.get("a1") == value

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(write_and_read, range(20)))
