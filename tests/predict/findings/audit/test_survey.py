"""What an audit counts as data, and as at risk. tests/cli/test_audit.py has each finding's fix."""

import pytest

from render.predict.audit import audit
from tests.support.loading import bootstrapped, options_for, side
from tests.support.trees import ENTRY, MARK, app, claim, flux, namespace, release, thing


def holdings(tree):
    found = audit(side(bootstrapped(tree)), options_for(()))
    return {one.id.name: one for one in found.holdings}


def risks(tree, name):
    return list(holdings(tree)[name].risks)


@pytest.mark.parametrize(("notes", "expected"), [(None, ["namespace-unprotected"]), (MARK, [])])
def test_retained_data_still_goes_with_its_namespace(notes, expected):
    spec = {"volumeClaimDeletePolicy": "DeleteOnScaledownOnly"}
    search = thing("elasticsearch.k8s.elastic.co/v1", "Elasticsearch", "index", spec=spec)
    assert risks(app(namespace(notes=notes), search), "index") == expected


@pytest.mark.parametrize(("notes", "expected"), [(None, ["namespace-unprotected"]), (MARK, [])])
def test_the_data_of_an_unopened_release_is_in_its_target_namespace(notes, expected):
    wiki = release(notes=MARK, targetNamespace="watch", values={"persistence": {"size": "1Gi"}})
    assert risks(app(namespace("watch", notes), wiki), "wiki") == expected


@pytest.mark.parametrize(("notes", "is_at_risk"), [(None, True), (MARK, False)])
def test_a_shared_namespace_is_a_risk_only_while_a_copy_lacks_the_mark(notes, is_at_risk):
    tree = {
        ENTRY: [flux("a"), flux("b")],
        "a": [namespace(notes=MARK), claim(notes=MARK)],
        "b": [namespace(notes=notes)],
    }
    assert bool(risks(tree, "pg")) == is_at_risk


def test_an_encrypted_size_is_not_shown():
    wiki = release(values={"persistence": {"size": "ENC[AES256_GCM,data:c2l6ZQ==,type:str]"}})
    assert holdings(app(wiki))["wiki"].size is None
