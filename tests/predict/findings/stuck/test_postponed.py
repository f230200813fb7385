from tests.support.loading import judge
from tests.support.trees import (
    ENTRY,
    app,
    claim,
    flux,
)


def test_a_loss_behind_a_suspension_is_announced_now():
    result = judge(app(claim(), suspend=True), app(suspend=True))
    assert (result.errors, result.warnings) == (set(), {"change-skipped app", "change-skipped pg"})
    assert "will be deleted" in result.finding("change-skipped", "pg").message


def test_a_loss_behind_a_suspended_dependency_blocks():
    base = {ENTRY: [flux("a", suspend=True), flux("b", after=["a"])], "a": [], "b": [claim()]}
    assert judge(base, base | {"b": []}).errors == {"data-loss pg"}
