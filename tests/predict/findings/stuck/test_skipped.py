from tests.support.loading import judge
from tests.support.trees import (
    ONCE,
    PAUSE,
    app,
    claim,
    config,
)


def test_pausing_a_stateless_object_is_only_a_warning():
    result = judge(app(config()), app(config(notes=PAUSE)))
    assert (result.errors, result.warnings) == (set(), {"change-skipped settings"})


def test_a_skipped_edit_is_a_warning():
    result = judge(app(claim(notes=ONCE)), app(claim(notes=ONCE, size="1Gi")))
    assert (result.errors, result.warnings) == (set(), {"change-skipped pg"})
