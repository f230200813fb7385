import json
from contextlib import suppress

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from render import limits
from render.predict.sources.fetching.errors import FetchError, NoSuchVersionError, TransientError
from render.predict.sources.fetching.helm_index import Index

INDEX = {
    "apiVersion": "v1",
    "entries": {
        name: [
            {"version": version, "urls": [f"{name}-{version}"], "description": "one\nwiki:\n\ntwo"}
            for version in ("20240101", "3", "2.0.0", "1.0.0")
        ]
        for name in ("a", "wiki", "wiki-x")
    },
    "generated": "today",
}
BLOCK = yaml.safe_dump(INDEX)
FORMS = {
    "as helm writes it": BLOCK,
    "JSON": json.dumps(INDEX),
    "JSON with tabs": json.dumps(INDEX, indent="\t"),
    "four spaces": yaml.safe_dump(INDEX, indent=4),
    "CRLF": BLOCK.replace("\n", "\r\n"),
    "a byte order mark": "\ufeff" + BLOCK,
    "quoted names": BLOCK.replace("\n  wiki:", '\n  "wiki":'),
    "comments": BLOCK.replace("\n  wiki:", "\n# ours\n  # too\n  wiki: # here"),
}


@pytest.mark.parametrize("form", FORMS)
def test_an_index_may_be_larger_than_other_yaml(monkeypatch, form):
    monkeypatch.setattr(limits, "VALUES", 60)
    index = Index(FORMS[form].encode())
    assert index.entry("wiki", ">=1.0.0")["urls"] == ["wiki-2.0.0"]
    assert index.entry("wiki-x", "3")["urls"] == ["wiki-x-3"]
    with pytest.raises(NoSuchVersionError, match="no such chart"):
        index.entry("wik", "1.0.0")


@pytest.mark.parametrize(
    "text",
    [
        b"entries: {wiki: [{version: 1.0.0}]}",
        b"entries:\n  a:\n  - &first {version: 1.0.0}\n  wiki:\n  - *first\n",
    ],
)
def test_an_index_that_cannot_be_cut_is_read_whole(text):
    assert Index(text).entry("wiki", "*") == {"version": "1.0.0"}


def test_of_equal_versions_the_newest_is_taken():
    builds = [("1.0.0+b", "2024-01-01T00:00:00Z"), ("1.0.0+a", "2025-01-01T00:00:00Z")]
    entries = [{"version": version, "created": created} for version, created in builds]
    index = Index(json.dumps({"entries": {"wiki": entries}}).encode())
    assert index.entry("wiki", "1.x")["version"] == "1.0.0+a"
    assert index.entry("wiki", "1.0.0+b")["version"] == "1.0.0+b"


@pytest.mark.parametrize("text", [b"", b"<html>hello</html>", b"entries: [", b'{"entries": {"wi'])
def test_what_is_no_index_is_worth_another_try(text):
    with pytest.raises(TransientError):
        Index(text).entry("wiki", "1.0.0")


@settings(max_examples=200)
@given(st.sampled_from(list(FORMS.values())), st.integers(0, 900), st.binary(max_size=4))
def test_a_damaged_index_gives_the_version_or_a_message(text, place, damage):
    index = Index(text.encode()[:place] + damage + text.encode()[place + 2 :])
    with suppress(FetchError):
        assert index.entry("wiki", "1.0.0")["version"] == "1.0.0"
