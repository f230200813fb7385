from tests.support.loading import (
    SYNC,
    bootstrap,
    built,
    only,
)
from tests.support.trees import claim

APP = {"app/claim.yaml": claim()}


def test_an_included_repository_is_a_gap():
    include = [{"repository": {"name": "shared"}, "toPath": "app/shared"}]
    build = built(APP | {SYNC: bootstrap(include=include)})
    assert only(build).id.name == "pg"
    assert [gap.hides_objects for gap in build.gaps] == [True]
