import pytest

from render.predict.report.masking.needles import Needles, replaced


@pytest.mark.parametrize(
    ("text", "spans"),
    [("abcd", [(0, 2), (0, 4)]), ("xab", [(1, 3)]), ("abxy", [(0, 2)]), ("a", [])],
)
def test_texts_that_begin_alike_are_told_apart(text, spans):
    assert sorted(Needles(["ab", "abcd"]).spans(text)) == spans


@pytest.mark.parametrize(
    ("spans", "expected"),
    [
        ([(0, 2), (1, 3)], "[abc]de"),
        ([(0, 4), (1, 2)], "[abcd]e"),
        ([(0, 2), (2, 3)], "[ab][c]de"),
        ([(3, 4), (0, 1)], "[a]bc[d]e"),
    ],
)
def test_only_spans_that_overlap_are_replaced_as_one(spans, expected):
    assert replaced("abcde", spans, lambda found: f"[{found}]") == expected
