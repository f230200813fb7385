"""Flux's image automation finds its markers in the specs, and none in a pin."""

import re

from hypothesis import given
from hypothesis import strategies as st

from render.estate.pins.copies import hide_markers, show_markers
from tests.support.stages import SHOP, release, released, stages_of, text_in, versions

MARKER = '# {"$imagepolicy": "flux-system:shop"}'
PIECES = [b"$", b"pinned-", b"policy", b"imagepolicy", b"$imagepolicy", b'"', b"\n"]


def run_the_bot(estate, tag):
    """Edit each marked line of the repository, as an automation with no `update.path` does."""
    for path, data in estate.files().items():
        estate.write({path: re.sub(rb':[\w.]+(?= # \{"\$imagepolicy")', b":" + tag, data)})


def test_the_bot_edits_the_spec_and_breaks_no_pin(estate):
    released(
        estate, SHOP.replace("image: example.com/shop:1.0", f"image: example.com/shop:1.0 {MARKER}")
    )
    assert {stage["state"] for stage in stages_of(estate).values()} == {"current"}
    pins = estate.files("pins")
    run_the_bot(estate, b"1.1")
    estate.merge()
    assert estate.files("pins") == pins
    assert (versions(estate, "dev"), versions(estate, "prod")) == ({"1.0", "1.1"}, {"1.0"})
    assert versions(release(estate), "prod") == {"1.0", "1.1"}


def test_a_config_with_a_marker_reaches_every_stage_unchanged(estate):
    estate.write({"projects/shop/values.yaml": f"tag: v1 {MARKER}\n"})
    released(estate, "configs: {values: {files: [values.yaml]}}")
    assert MARKER in text_in(estate, "prod")
    assert b"imagepolicy" not in b"".join(estate.files("pins").values())


@given(st.lists(st.sampled_from(PIECES)).map(b"".join))
def test_hiding_loses_no_byte(data):
    assert b"$imagepolicy" not in hide_markers(data)
    assert show_markers(hide_markers(data)) == data
