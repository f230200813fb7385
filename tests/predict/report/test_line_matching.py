import random
from difflib import SequenceMatcher

import pytest

from render.predict.report import line_matching
from render.predict.report.line_matching import differences


@pytest.mark.parametrize("seed", range(40))
def test_the_spans_turn_the_old_text_into_the_new(seed):
    chance = random.Random(seed)
    words = [str(n) for n in range(chance.choice([3, 30, 3000]))]
    old = chance.choices(words, k=chance.randrange(600))
    new = list(old)
    for _ in range(chance.randrange(12)):
        at = chance.randrange(len(new) + 1)
        new[at : at + chance.choice([0, 1, 150])] = chance.choices(
            words, k=chance.choice([0, 2, 150])
        )
    patched = list(old)
    for start, end, new_start, new_end in reversed(differences(old, new)):
        patched[start:end] = new[new_start:new_end]
    assert patched == new


def test_a_long_insertion_and_a_far_edit_are_all_that_differs():
    old = [line for n in range(500) for line in (f"id: {n}", "same", "same")]
    new = [*old[:30], *["added"] * 400, *old[30:1400], "edited", *old[1401:]]
    assert differences(old, new) == [(30, 30, 30, 430), (1400, 1401, 1800, 1801)]


@pytest.mark.parametrize("kept", [lambda n: f"h{n}", lambda n: f"h{n % 7}"])
def test_the_work_grows_with_the_text_and_not_with_its_square(monkeypatch, kept):
    work = []

    def counting(junk, a, b, autojunk):
        work.append(len(a) * len(b))
        return SequenceMatcher(junk, a, b, autojunk)

    monkeypatch.setattr(line_matching, "SequenceMatcher", counting)
    old, new = ([line for n in range(3000) for line in (kept(n), f"v{n}{side}")] for side in "ab")
    assert len(differences(old, new)) == 3000
    assert sum(work) < 250 * len(old)
