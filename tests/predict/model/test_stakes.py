"""Which deletions destroy data."""

from tests.support.loading import judge
from tests.support.model import key_of, names, result_of
from tests.support.releases import installing
from tests.support.trees import app, claim, config, stateful_set, storage_class

DURABILITY = "gitops-render/durability"
RETAINING = storage_class(reclaimPolicy="Retain")


def test_a_kind_that_is_declared_to_hold_data_is_not_excused_by_a_retaining_class():
    base, head = app(RETAINING, claim()), app(RETAINING)
    assert judge(base, head).errors == set()
    assert judge(base, head, data_kinds=[("", "PersistentVolumeClaim")]).errors == {"data-loss pg"}


def test_a_class_retains_a_claim_that_is_new():
    result = result_of(app(RETAINING), app(RETAINING, claim()))
    assert result.stakes.retainer(claim()) == key_of(RETAINING).id


def test_the_objects_of_a_chart_stand_for_a_kept_release():
    kept = installing(claim(), config(), notes={DURABILITY: "kept"})
    assert names(result_of(app(kept), app()).lost_data) == {"pg"}


def test_a_set_that_is_declared_reconstructible_is_no_data():
    declared = stateful_set(notes={DURABILITY: "reconstructible"})
    assert result_of(app(declared), app()).lost_data == {}
