"""One Kustomization to a Project's fields and files.

Nothing here knows how to invert a generator. Each section guesses its short fields, and a trial
renders them. What then differs goes to `pod`, `container` or `spec`, and after that to a patch. A
guess that is refused, or needs too large a patch, is dropped, and its objects become manifests.
"""

from collections import Counter
from collections.abc import Iterable

from render.importer.carried import but, carried
from render.importer.compare import changes, patch_between, size
from render.importer.draft import Draft, Subject
from render.importer.originals import Obstacle
from render.importer.sections.claims import add_claims
from render.importer.sections.configs import add_configs
from render.importer.sections.kustomization import (
    add_kustomization,
    add_namespace,
    kustomization_patch,
)
from render.importer.sections.releases import add_releases
from render.importer.sections.routes import add_routes
from render.importer.sections.secrets import add_secrets
from render.importer.sections.workloads import add_the_rest, add_workloads
from render.importer.trial import Trial, try_out
from render.kube import kinds
from render.kube.merging import merge
from render.kube.objects import Body, dig, group_kind, is_sops_encrypted, object_id
from render.yaml.reader import YamlPath
from render.yaml.search import read_loosely
from render.yaml.writer import dump_all

# A section can refer to the objects of those before it.
_SECTIONS = (
    add_kustomization,
    add_namespace,
    add_claims,
    add_configs,
    add_secrets,
    add_workloads,
    add_routes,
    add_releases,
)


def draft_project(subject: Subject) -> Draft | Obstacle:
    refused: set[YamlPath] = set()
    while True:  # each round but the last refuses a guess
        draft = Draft(subject, refused)
        for section in _SECTIONS:
            section(draft)
        has_workloads = "workloads" in draft.fields
        trial = try_out(draft, only_workloads=has_workloads)
        if has_workloads and not trial.faults:
            add_the_rest(draft, trial.objects)
            trial = try_out(draft)
        for field, cause in trial.faults.items():
            guesses = (field[:n] for n in range(len(field), 0, -1) if field[:n] in draft.guesses)
            if (guess := next(guesses, None)) is None:
                return Obstacle(f"its spec would not be valid: {cause}", "write the spec by hand")
            refused.add(guess)
        if not trial.faults:
            patches, unfit = _patches(draft, trial)
            if not unfit:
                break
            refused |= unfit
    if manifests := _manifests(draft):
        draft.fields["manifests"] = manifests
    if patches := [*patches, *kustomization_patch(draft)]:
        draft.fields["patches"] = patches
    if subject.depends_on:
        draft.fields["dependsOn"] = list(subject.depends_on)
    return draft


def _patches(draft: Draft, trial: Trial) -> tuple[list[Body], set[YamlPath]]:
    """The patches that the guesses need, and the guesses that are not worth theirs."""
    patches, unfit = [], set()
    namesakes = Counter((name.kind, name.name) for name in draft.subject.objects)
    for field, guess in draft.guesses.items():
        for name in guess.objects:
            made, wanted = trial.objects.get(name), draft.wanted[name]
            patch = patch_between(made or {}, wanted)
            if made is None or not _mends(patch, made, wanted, field):
                unfit.add(field)
            elif patch:
                unfit.update([field] if size(patch) > guess.leeway else ())
                is_clear = namesakes[name.kind, name.name] == 1
                target = f"{name.kind}/{name.name}" if is_clear else str(name)
                patches.append({"target": target, "merge": patch})
    return patches, unfit


def _mends(patch: Body, made: Body, wanted: Body, field: YamlPath) -> bool:
    patched = merge(made, patch, by_name=True)
    if group_kind(made) != kinds.JOB:
        return not any(changes(patched, wanted))
    # Not even the order of a list may change in a Job, and a patch would change a hashed name.
    return patched == wanted and not (patch and object_id(made).name != field[1])


def _manifests(draft: Draft) -> list[str]:
    """One file for each kind, and each encrypted file as it is."""
    by_file: dict[str, list[Body]] = {}
    for name, body in draft.left.items():
        own = f"-{name.namespace}-{name.name}.sops" if is_sops_encrypted(body) else ""
        by_file.setdefault(f"manifests/{name.kind.lower()}{own}.yaml", []).append(body)
    return [draft.file(path, _content(draft, by_file[path])) for path in sorted(by_file)]


def _content(draft: Draft, bodies: Iterable[Body]) -> bytes:
    subject = draft.subject
    written = [_relative(carried(body, subject.data_kinds), subject.namespace) for body in bodies]
    if is_sops_encrypted(written[0]):  # sops itself opens only the very file that it wrote
        for data in (data for data in subject.original.files.values() if b"ENC[" in data):
            if [_relative(body, subject.namespace) for body in _objects_in(data)] == written:
                return data
    return dump_all(written).encode()


def _objects_in(data: bytes) -> list[Body]:
    return [body for body, _ in read_loosely(data, "") if dig(body, "metadata", "name")]


def _relative(body: Body, home: str) -> Body:
    """Naming its namespace only where that is not the Project's."""
    name, metadata = object_id(body), body["metadata"]
    is_implied = name.namespace == home or name.group_kind in kinds.CLUSTER_SCOPED
    place = {} if is_implied else {"namespace": name.namespace}
    head = {"apiVersion": body.get("apiVersion"), "kind": name.kind}
    metadata = {"name": name.name, **place, **but(metadata, "namespace")}
    return {**head, "metadata": metadata, **but(body, "metadata")}
