"""Which deletions destroy data."""

from render.kube.kinds import HELM_RELEASE
from render.predict.model.result import ClusterResult
from tests.support.loading import judge
from tests.support.model import key_of, names, result_of, transition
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


def test_the_objects_of_a_chart_stand_for_its_release_even_if_that_is_declared_data():
    result = ClusterResult(transition(app(installing(claim(), config())), app()), [HELM_RELEASE])
    assert names(result.lost_data) == {"pg"}


def test_a_set_that_is_declared_reconstructible_is_no_data():
    declared = stateful_set(notes={DURABILITY: "reconstructible"})
    assert result_of(app(declared), app()).lost_data == {}
