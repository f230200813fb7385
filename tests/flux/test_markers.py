import pytest

from render.flux.markers import FORCE_ENABLED, PRUNE_DISABLED, without_marks
from tests.support.releases import KEEP
from tests.support.trees import FORCE, MARK, PAUSE, claim


@pytest.mark.parametrize(("other", "counts"), [("1", True), (None, True), (1, False)])
def test_a_label_that_is_no_text_makes_flux_drop_the_mark_beside_it(other, counts):
    assert PRUNE_DISABLED.on(claim(labels=MARK | {"shard": other})) is counts


def test_only_what_spares_an_object_is_stripped():
    marked = claim(notes=PAUSE | KEEP | FORCE, labels=MARK | {"team": "a"})
    assert without_marks(marked) == claim(notes=FORCE, labels={"team": "a"})


def test_the_force_mark_has_fluxs_name():
    assert FORCE_ENABLED.on(claim(notes=FORCE))
