import pytest

from render.predict.model.ignore import ignored_paths, keep_live_values
from tests.support.trees import config


@pytest.mark.parametrize(
    ("path", "live", "desired", "merged"),
    [
        ("/a/b", {"a": {"b": 1}}, {}, {"a": {"b": 1}}),
        ("/a/b", {}, {"a": {"b": 1}}, {}),
        ("/a/b", {"a": {}}, {"a": {"b": 1}}, {"a": {}}),
        ("/a/b", {"a": {"c": 1}}, {}, {}),
        ("/a/b", {"a": {"b": 1}}, {"a": {"b": 2, "c": 2}}, {"a": {"b": 1, "c": 2}}),
        ("/a/0", {"a": [1]}, {"a": [2, 2]}, {"a": [1, 2]}),
        ("/a/1", {"a": [1]}, {"a": [2, 2]}, {"a": [2, 2]}),
        ("/a/0", {}, {"a": [2]}, {"a": [2]}),
        ("/a/0", {"a": [1]}, {"a": "text"}, {"a": "text"}),
    ],
)
def test_an_ignored_path_is_as_it_is_on_the_cluster(path, live, desired, merged):
    kept = keep_live_values([{"paths": [path]}], config(**live), config(**desired))
    assert kept == config(**merged)


@pytest.mark.parametrize(
    ("target", "selects"),
    [
        ({"version": "v1"}, True),
        ({"version": "v2"}, False),
        ({"labelSelector": "tier notin (web)"}, True),
        ({"labelSelector": "tier notin (db, web)"}, False),
    ],
)
def test_a_rule_applies_to_its_target(target, selects):
    rules = [{"paths": ["/data"], "target": target}]
    assert bool(ignored_paths(rules, config(labels={"tier": "db"}))) is selects
