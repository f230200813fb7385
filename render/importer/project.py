"""One Kustomization to a Project's fields and files.

Nothing here knows how to invert a generator. Each section guesses its short fields, and a trial
renders them. What then differs goes to `pod`, `container` or `spec`, and after that to a patch. A
guess that is refused, or needs too large a patch, is dropped, and its objects become manifests.
"""

from render.importer.comments import add_comments
from render.importer.compare import changes, patch_between, size
from render.importer.draft import Draft, Subject
from render.importer.manifests import add_manifests, objects_of_whole_files, patch_target
from render.importer.originals import Obstacle
from render.importer.sections.claims import add_claims
from render.importer.sections.configs import add_configs
from render.importer.sections.kustomization import (
    add_kustomization,
    add_namespace,
    keep_braces,
    kustomization_patch,
)
from render.importer.sections.releases import add_releases, explain_releases_left
from render.importer.sections.routes import add_routes
from render.importer.sections.secrets import add_secrets
from render.importer.sections.workloads import add_the_rest, add_workloads
from render.importer.trial import Trial, try_out
from render.kube import kinds
from render.kube.merging import merge
from render.kube.objects import Body, group_kind, object_id
from render.manifests.item import present
from render.yaml.reader import YamlPath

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
    reserved = objects_of_whole_files(subject)
    refused: set[YamlPath] = set()
    while True:  # each round but the last refuses a guess
        draft = Draft(subject, refused, reserved)
        trial = _guess(draft)
        for field, cause in trial.faults.items():
            guess = _guess_behind(field, draft)
            if guess is None:
                return Obstacle(f"its spec would not be valid: {cause}", "write the spec by hand")
            refused.add(guess)
        if not trial.faults:
            patches, unfit = _patches(draft, trial)
            if not unfit:
                _finish(draft, patches)
                return draft
            refused |= unfit


def _guess(draft: Draft) -> Trial:
    """Fill the draft's fields, and render them."""
    for section in _SECTIONS:
        section(draft)
    keep_braces(draft)
    if "workloads" in draft.fields:
        trial = try_out(draft, only_workloads=True)
        if trial.faults:
            return trial
        add_the_rest(draft, trial.objects)
        keep_braces(draft)
    return try_out(draft)


def _guess_behind(field: YamlPath, draft: Draft) -> YamlPath | None:
    """Find the innermost guess that a faulty field is part of."""
    around = (field[:length] for length in range(len(field), 0, -1))
    return next((each for each in around if each in draft.guesses), None)


def _patches(draft: Draft, trial: Trial) -> tuple[list[Body], set[YamlPath]]:
    """Give the patches that the guesses need, and the guesses that are not worth theirs."""
    subject = draft.subject
    patches, unfit = [], set()
    for field, guess in draft.guesses.items():
        for name in guess.objects:
            made, wanted = trial.objects.get(name), draft.wanted[name]
            patch = patch_between(made or {}, wanted)
            if made is None or not _mends(patch, made, wanted, field):
                unfit.add(field)
            elif subject.original.surroundings.flux.new_fault(wanted, subject.objects[name]):
                unfit.add(field)  # such as a release's retries, before Flux 2.7
            elif patch and size(patch) > guess.leeway:
                unfit.add(field)
            elif patch:
                patches.append({"target": patch_target(name, subject), "merge": patch})
    return patches, unfit


def _mends(patch: Body, made: Body, wanted: Body, field: YamlPath) -> bool:
    patched = merge(made, patch, by_name=True)
    if group_kind(made) != kinds.JOB:
        return not any(changes(patched, wanted))
    # Not even the order of a list may change in a Job, and a patch would change a hashed name.
    return patched == wanted and not (patch and object_id(made).name != field[1])


def _finish(draft: Draft, patches: list[Body]) -> None:
    patches = [*patches, *add_manifests(draft), *kustomization_patch(draft)]
    draft.fields |= present(patches=patches, dependsOn=list(draft.subject.depends_on))
    keep_braces(draft)
    explain_releases_left(draft)
    add_comments(draft)
