from tests.support.loading import judge
from tests.support.trees import (
    MARK,
    app,
    claim,
    edited,
    workload,
)

KEPT = app(claim(notes=MARK), workload(mounts="pg"))


def test_a_workload_that_stops_using_its_claim_is_a_warning():
    scratch = edited(
        workload(mounts="pg"), "spec.template.spec.volumes", [{"name": "data", "emptyDir": {}}]
    )
    for after in (scratch, workload(mounts="typo")):
        assert judge(KEPT, app(claim(notes=MARK), after)).warnings == {"claim-replaced pg"}
