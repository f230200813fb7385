"""`render restore`: print the Job that restores a claim."""

import re
from typing import TYPE_CHECKING, Annotated

import typer

from render.cli.boundary import say
from render.cli.options import DirectoryOption
from render.kube.diagnostics import Code, refusal, suggest

if TYPE_CHECKING:
    from render.estate.placement import Placement
    from render.estate.project import Claim
    from render.estate.resolve import Resolved


def command(
    target: Annotated[str, typer.Argument(metavar="PROJECT/CLAIM", help="What to restore.")],
    env: Annotated[
        str | None, typer.Option(help="The environment, if the Project is in several.")
    ] = None,
    snapshot: Annotated[str, typer.Option(help="A restic snapshot's id.")] = "latest",
    into: Annotated[
        str | None, typer.Option(metavar="CLAIM", help="Another claim in the same namespace.")
    ] = None,
    offsite: Annotated[
        bool, typer.Option("--offsite", help="Read the repository off the cluster.")
    ] = False,
    repository: Annotated[
        str | None,
        typer.Option(metavar="URL", help="Read this repository, such as a former cluster's."),
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace what the claim holds with the snapshot.")
    ] = False,
    directory: DirectoryOption = ".",
) -> None:
    """Print the Job that restores a claim. The Job stops if the claim is not empty.

    \b
    Examples:
      render restore notes/uploads --env production | kubectl create -f -
      render restore notes/uploads --snapshot 4f2a9c1e --into drill
    """
    from render.cli.estates import open_folder, rendered
    from render.kube.yaml_writer import dump
    from render.manifests.restore import Restore, restore_job

    project, _, name = target.partition("/")
    if not name:
        raise refusal(None, Code.USAGE, f"'{target}' names no claim", f"write {project}/CLAIM")
    resolved = _choose(rendered(open_folder(directory)).placements, project, env)
    placement = resolved.placement
    claim = _backed_up_claim(placement, name)
    if not re.fullmatch("latest|[0-9a-f]{4,64}", snapshot):
        raise refusal(None, Code.USAGE, f"'{snapshot}' is no snapshot", "give its id, or latest")
    if (offsite or repository) and not placement.offsite_repository(claim):
        cause = f"claim '{name}' has no repository off the cluster, nor the credentials for one"
        raise refusal(None, Code.BACKUP, cause, "make it irreplaceable, or drop the option")
    source = repository or (placement.offsite_repository(claim) if offsite else None)
    restore = Restore(claim, into or name, snapshot, source, overwrite)
    _check_target(placement, restore.into, overwrite, bool(claim.dump))
    print(dump(restore_job(resolved, restore)), end="")


def _choose(placements: "list[Resolved]", project: str, env: str | None) -> "Resolved":
    found = {r.placement.key[0]: r for r in placements if r.placement.key[1] == project}
    if not found:
        fix = suggest(project, {resolved.placement.key[1] for resolved in placements})
        raise refusal(None, Code.UNKNOWN_REFERENCE, f"no Project '{project}' is rendered", fix)
    if env is None and len(found) > 1:
        fix = "add --env with one of: " + ", ".join(found)
        raise refusal(None, Code.USAGE, f"'{project}' is in several environments", fix)
    if env is not None and env not in found:
        cause = f"'{project}' is not in the environment '{env}'"
        raise refusal(None, Code.UNKNOWN_REFERENCE, cause, suggest(env, found))
    return found[env or next(iter(found))]


def _backed_up_claim(placement: "Placement", name: str) -> "Claim":
    claims = placement.project.claims
    if name not in claims:
        fix = suggest(name, claims) if claims else "name a Project that has claims"
        raise refusal(None, Code.UNKNOWN_REFERENCE, f"{placement} has no claim '{name}'", fix)
    if not placement.backup_terms(claims[name]):
        cause = f"claim '{name}' of {placement} has no backup"
        fix = "only kept claims outside ephemeral environments have one, unless 'backup: false'"
        raise refusal(placement.at("claims", name, key=True), Code.BACKUP, cause, fix)
    return claims[name]


def _check_target(placement: "Placement", into: str, overwrite: bool, is_dump: bool) -> None:
    project = placement.project
    stores = {f"{claim.name}-backup" for claim in project.claims.values() if claim.wants_backup}
    if into in stores or not re.fullmatch(r"[a-z0-9]([-.a-z0-9]{0,251}[a-z0-9])?", into):
        cause = f"cannot restore into '{into}'"
        raise refusal(None, Code.USAGE, cause, "name a claim that holds no backups")
    if into not in project.claims:
        say(f"The spec has no claim '{into}'. It must exist in namespace {placement.namespace}.")
    if is_dump:
        say(f"The snapshot is a dump. The Job puts it in claim '{into}' as the file 'dump'.")
    elif active := [user.name for user in project.users_of(into) if not user.paused]:
        cause = f"claim '{into}' is in use by {', '.join(active)}"
        fix = "set 'paused: true' on each and merge that first, or restore --into another claim"
        if overwrite:
            raise refusal(placement.at("workloads", active[0], key=True), Code.CONFLICT, cause, fix)
        say(f"Note: {cause}; {fix}.")
