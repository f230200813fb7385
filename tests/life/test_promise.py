"""While `render diff` passes each step, nothing kept is deleted or left behind.

That is a claim, be it a StatefulSet's, a generated Secret, and the Namespace of each.
Nothing here is retired or accepted. The judge is a small cluster that shares no code with the
prediction, and prunes before it applies: the worst order.
"""

import copy
import json
import shutil
import tempfile
from collections import Counter
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule, run_state_machine_as_test

from tests.support.commands import render
from tests.support.estates import PRUNE, SSA, Estate, notes, objects_in

NAMES = st.sampled_from("abc")
CLASSES = st.sampled_from(["reconstructible", "recoverable"])
STAGES = st.sampled_from(["dev", "live"])
OVERRIDES = [{}, {"enabled": False}, {"cluster": "edge"}, {"flux": {"name": "x"}}, {"claims": None}]
STAGE_EDITS = [{"cluster": "edge"}, {"namespaceSuffix": "-x"}, {"ephemeral": True}, {"vars": {}}]
RETENTION = "persistentVolumeClaimRetentionPolicy"
POLICIES = st.sampled_from([{}, {}, {"whenDeleted": "Delete"}, {"whenScaled": "Delete"}])
SECRETS = [{"generate": {"a": {}}}, {"store": "s", "key": "k"}, None]
OUTCOMES = Counter()


def stateful_set(durability, replicas, policy):
    templates = {"data": {"size": "1Gi", "durability": durability, "backup": False}}
    fields = {"claimTemplates": templates, "replicas": replicas, "spec": {RETENTION: policy}}
    return {"kind": "StatefulSet", "image": "i", **fields}


class Cluster:
    def __init__(self):
        self.live, self.inventories, self.kept = {}, {}, set()

    def reconcile(self, root):
        wanted = {
            (folder.name, name): objects_in(root / body["spec"]["path"])
            for folder in (root / "rendered/clusters").iterdir()
            for name, body in objects_in(folder).items()
        }
        for (cluster, owner), inventory in self.inventories.items():
            for name in inventory.keys() - wanted.get((cluster, owner), {}).keys():
                if PRUNE not in notes(self.live[cluster, name]):
                    assert (cluster, name) not in self.kept, f"{name} is deleted"
                    self._collect(cluster, self.live.pop((cluster, name)), "whenDeleted", 0)
        managed = {
            (c, name): body for (c, _), held in wanted.items() for name, body in held.items()
        }
        for (cluster, name), body in managed.items():
            if SSA not in notes(body) or (cluster, name) not in self.live:
                self.live[cluster, name] = body
            if body["kind"] == "StatefulSet":
                self._collect(cluster, body, "whenScaled", body["spec"]["replicas"])
            is_drawn = "generatorRef" in str(body) and "ephemeral" not in notes(body).values()
            if is_drawn or notes(body).get("gitops-render/durability") == "recoverable":
                self.kept |= {(cluster, name), (cluster, f"Namespace/{name.split('/')[1]}")}
        self.inventories = wanted
        for key in self.kept & self.live.keys():
            assert key in managed, f"{key} is left behind"
            assert PRUNE in notes(self.live[key]), f"{key} is unprotected"

    def _collect(self, cluster, body, when, first):
        """Kubernetes deletes a StatefulSet's claims by its policy, and reads no mark."""
        if body.get("spec", {}).get(RETENTION, {}).get(when) == "Delete":
            where = body["metadata"]
            for template in body["spec"].get("volumeClaimTemplates", ()):
                stem = f"{where['namespace']}/{template['metadata']['name']}-{where['name']}"
                doomed = {(cluster, f"PersistentVolumeClaim/{stem}-{n}") for n in range(first, 3)}
                assert not doomed & self.kept, f"{stem} is collected"


class Edits(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.scratch = Path(tempfile.mkdtemp())
        self.cluster = Cluster()
        self.stages = {"dev": {"namespaceSuffix": "-dev"}, "live": {"cluster": "far"}}
        claims = {"a": {"size": "1Gi", "durability": "recoverable"}}
        self.projects = {
            "a": {"claims": claims},
            "b": {
                "workloads": {"a": stateful_set("recoverable", 2, {})},
                "secrets": {"a": {"external": SECRETS[0]}},
            },
        }
        self.merged = self._write(self.scratch / "0")
        self.merged.ok("build")
        self.cluster.reconcile(self.merged.root)
        self.good = copy.deepcopy((self.stages, self.projects))
        self.hold = False

    def teardown(self):
        shutil.rmtree(self.scratch)

    def _write(self, root):
        shutil.rmtree(root / "projects", ignore_errors=True)
        estate = Estate(root).platform(f"environments: {json.dumps(self.stages)}")
        for name, fields in self.projects.items():
            estate.project(name, "\n".join(f"{k}: {json.dumps(v)}" for k, v in fields.items()))
        return estate

    def propose(self, *command):
        if self.hold and not command:
            self.hold = False
            return
        root = self.scratch / str(int(self.merged.root.name) + 1)
        head = self._write(shutil.copytree(self.merged.root, root))
        outcome = "invalid"
        if head.run(*command or ["build"]).status == 0:
            result = render("diff", self.merged.root, root, "--format=json")
            outcome = "blocked" if result.json["blocked"] else "merged"
        OUTCOMES[outcome] += 1
        if outcome == "merged":
            self.cluster.reconcile(root)
            self.merged, self.good = head, copy.deepcopy((self.stages, self.projects))
        else:
            shutil.rmtree(root)
            self.stages, self.projects = copy.deepcopy(self.good)

    def project(self, name):
        return self.projects.setdefault(name, {})

    @rule()
    def put_two_edits_in_one_change(self):
        self.hold = True

    @rule(name=NAMES, claim=NAMES, durability=CLASSES, adopted=st.booleans(), backup=st.booleans())
    def set_claim(self, name, claim, durability, adopted, backup):
        fields = {"size": "1Gi", "durability": durability, "createOnly": adopted, "backup": backup}
        self.project(name).setdefault("claims", {})[claim] = fields
        self.propose()

    @rule(name=NAMES, claim=NAMES, to=st.none() | st.tuples(NAMES, NAMES))
    def remove_rename_or_move_claim(self, name, claim, to):
        fields = self.project(name).get("claims", {}).pop(claim, None)
        if fields and to:
            self.project(to[0]).setdefault("claims", {})[to[1]] = fields
        self.propose()

    @rule(name=NAMES, durability=CLASSES, replicas=st.integers(0, 3), policy=POLICIES)
    def set_stateful_set(self, name, durability, replicas, policy):
        self.project(name)["workloads"] = {"a": stateful_set(durability, replicas, policy)}
        self.propose()

    @rule(
        name=NAMES,
        to=st.none() | NAMES,
        change=st.sampled_from([{}, {"paused": True}, {"spec": {"ordinals": {"start": 1}}}]),
    )
    def remove_rename_or_edit_workload(self, name, to, change):
        fields = self.project(name).get("workloads", {}).pop("a", None)
        if fields and to:
            self.project(name)["workloads"][to] = fields | change
        self.propose()

    @rule(name=NAMES, external=st.sampled_from(SECRETS))
    def set_secret(self, name, external):
        self.project(name)["secrets"] = {"a": {"external": external}} if external else {}
        self.propose()

    @rule(name=NAMES, to=st.none() | NAMES, keep_namespace=st.booleans())
    def remove_or_rename_project(self, name, to, keep_namespace):
        fields = self.projects.pop(name, {})
        if to:
            self.projects[to] = ({"namespace": {"name": name}} if keep_namespace else {}) | fields
        self.propose()

    @rule(name=NAMES, to=NAMES, more=st.sampled_from([{}, {"create": False}, {"createOnly": True}]))
    def set_namespace(self, name, to, more):
        self.project(name)["namespace"] = {"name": to, **more}
        self.propose()

    @rule(name=NAMES, stage=STAGES, override=st.sampled_from(OVERRIDES))
    def override(self, name, stage, override):
        self.project(name).setdefault("environments", {})[stage] = override
        self.propose()

    @rule(stage=STAGES, change=st.sampled_from(STAGE_EDITS))
    def change_environment(self, stage, change):
        self.stages[stage] |= change
        self.propose()

    @rule(pin=st.booleans())
    def promote(self, pin):
        self.stages["live"]["promoteFrom"] = "dev"
        self.propose(*(["promote", "--all", "--to=live"] if pin else ["build"]))


def test_no_sequence_of_passing_changes_loses_a_kept_claim():
    run_state_machine_as_test(Edits, settings=settings(max_examples=30, stateful_step_count=12))
    assert min(OUTCOMES["merged"], OUTCOMES["blocked"]) > 20, OUTCOMES
