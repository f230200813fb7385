"""Of the fields that Git lacks, a live object keeps only those that decide a deletion."""

from render.predict.start.live.bodies import as_written
from tests.support.trees import stateful_set, thing


def test_a_field_that_the_server_filled_in_is_no_difference():
    written = stateful_set()
    assert as_written(stateful_set(revisionHistoryLimit=10), written, written) is written


def test_a_retention_policy_that_was_set_by_hand_counts():
    live = stateful_set(retention={"whenDeleted": "Delete"}, revisionHistoryLimit=10)
    expected = stateful_set(retention={"whenDeleted": "Delete"})
    assert as_written(live, stateful_set(), None) == expected


def test_a_retain_switch_that_was_annotated_by_hand_counts():
    retain = {"services.k8s.aws/deletion-policy": "retain"}
    written = thing("s3.services.k8s.aws/v1", "Bucket", "files", spec={})
    live = thing("s3.services.k8s.aws/v1", "Bucket", "files", retain, spec={})
    assert as_written(live, written, None) == live
