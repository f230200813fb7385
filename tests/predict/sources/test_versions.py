import pytest

from render.predict.sources.versions import highest_match

VERSIONS = ["0.0.3", "0.0.4", "0.2.3", "0.2.9", "0.3.0", "1.2.0", "1.2.10", "1.10.0", "v2.0.0"]
VERSIONS += ["2.1.0-rc.2", "2.1.0-rc.10", "nightly", "4821937", "3.1"]


@pytest.mark.parametrize(
    ("wanted", "found"),
    [
        ("*", "v2.0.0"),
        ("2.0.0", "v2.0.0"),
        ("nightly", "nightly"),
        ("1.2", "1.2.10"),
        ("1.x", "1.10.0"),
        ("~1.2.3", "1.2.10"),
        ("~1", "1.10.0"),
        ("^1.2.3", "1.10.0"),
        ("^0.2.3", "0.2.9"),
        ("^0.0.3", "0.0.3"),
        ("^0", "0.3.0"),
        (">= 1.0.0, <1.10", "1.2.10"),
        (">=1.0.0 <=1.2", "1.2.10"),
        ("<1 || 1.2.0", "1.2.0"),
        ("0.1 - 1.2.0", "1.2.0"),
        ("1.x != 1.10.0", "1.2.10"),
        (">=2.0.0-0", "2.1.0-rc.10"),
        (">2", None),
        ("1.2.1", None),
        ("${VERSION}", None),
        (">=1 or so", None),
        ("about 1.2.0", None),
    ],
)
def test_the_highest_version_in_a_range_is_chosen(wanted, found):
    assert highest_match(wanted, VERSIONS) == found
