"""One tree: its data, and how each piece could be lost today."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from render.files.snapshot import Snapshot
from render.predict.findings.audit import blind_spots, reach, risks
from render.predict.findings.audit.backups import BackupSurvey
from render.predict.findings.audit.live import LiveSurvey
from render.predict.findings.audit.survey import Survey
from render.predict.findings.coverage import coverage_of
from render.predict.findings.loss import secrets
from render.predict.findings.protection import owners
from render.predict.findings.stuck import stopped
from render.predict.findings.wording import size_of
from render.predict.load.secrets import with_secrets
from render.predict.model.reconcilers import BUILDERS
from render.predict.options import Options
from render.predict.report.holding import Holding
from render.predict.start.transitions import load_whole
from render.predict.verdict import Finding, FindingCode, Severity, Verdict

# What `render diff` would say of the tree if it were all new.
_FAULTS = (owners.two_owners, secrets.secret_overwritten, stopped.build_fails)
_CHECKS = (
    risks.prunable,
    risks.in_prunable_container,
    risks.forced,
    risks.mark_in_doubt,
    risks.stray_marks,
    risks.bare_placeholders,
    blind_spots.unread_builds,
    blind_spots.unseen_data,
    blind_spots.prunable_containers,
)
_NO_RISK = (FindingCode.ORPHANED, FindingCode.CHANGE_SKIPPED, FindingCode.BACKUP_REDUCED)


@dataclass(frozen=True)
class Audit:
    verdict: Verdict
    holdings: tuple[Holding, ...]
    surveys: tuple[Survey, ...]


def audit(tree: Snapshot, options: Options) -> Audit:
    """List a tree's data and its risks. Raises InputError."""
    clusters = load_whole(tree, BUILDERS, options)
    surveys = tuple(Survey(cluster, options.data_kinds) for cluster in clusters)
    too_little = _too_little_read(surveys, tree, options)
    findings = list(too_little)
    holdings: list[Holding] = []
    for survey in surveys:
        live = LiveSurvey(survey, survey.catching_up) if survey.catching_up else None
        found = _findings(survey, live)
        findings += found
        holdings += _holdings(survey, live, found)
    findings.sort(key=lambda f: (f.cluster, f.id.namespace, str(f.id), f.code, f.message))
    verdict = Verdict(
        findings=tuple(findings),
        coverage=tuple(coverage_of(survey.result) for survey in surveys),
        complete=not too_little and all(map(_is_complete, surveys)),
    )
    return Audit(with_secrets(verdict, clusters), tuple(holdings), surveys)


def _too_little_read(surveys: Sequence[Survey], tree: Snapshot, options: Options) -> list[Finding]:
    found = list(reach.too_few_builds(surveys))
    is_part_asked_for = options.entries or tree.focus
    return found if found or is_part_asked_for else list(reach.too_few_files(surveys, tree))


def _findings(survey: Survey, live: LiveSurvey | None) -> list[Finding]:
    found = [one for check in _FAULTS for one in check(survey.result)]
    found += (one for check in _CHECKS for one in check(survey))
    if live:
        found += live.findings()
    return list(dict.fromkeys(found))


def _is_complete(survey: Survey) -> bool:
    observed = survey.result.observed
    return blind_spots.is_read_whole(survey) and not (observed and observed.forbidden)


def _holdings(survey: Survey, live: LiveSurvey | None, findings: list[Finding]) -> list[Holding]:
    codes: dict[object, set[FindingCode]] = {}
    for found in findings:
        if found.severity is not Severity.NOTE and found.code not in _NO_RISK:
            codes.setdefault((found.cluster, found.id), set()).add(found.code)
    backups = BackupSurvey(survey)
    holdings = []
    for key, piece in survey.data.items():
        cluster = survey.result.cluster_of(key)
        # A Namespace with two owners, or whose mark is in doubt, endangers what is in it.
        places = [key, *survey.result.containers(key)]
        places += [survey.in_git(key)] if survey.remover(key) else []
        own = {code for place in places for code in codes.get((cluster, place.id), ())}
        if all(map(survey.is_marked, filter(survey.is_shared, places))):
            own.discard(FindingCode.TWO_OWNERS)
        own.update(risks.container_code(place) for place in survey.prunable_containers(key))
        risk = () if piece.disposable else tuple(code for code in FindingCode if code in own)
        owner = next(iter(survey.owners(key))).id
        holding = Holding(
            cluster,
            key.id,
            piece.size,
            owner,
            risk,
            piece.disposable,
            last_backup=live.last_backup(key) if live else None,
            savers=backups.savers(key),
            holds_backups=backups.holds_backups(key),
        )
        holdings.append(holding)
    if live:
        holdings += _only_on_cluster(live, survey.result.cluster, codes)
    return sorted(holdings, key=lambda one: (one.cluster, one.id.namespace, str(one.id)))


def _only_on_cluster(
    live: LiveSurvey, cluster: str, codes: dict[object, set[FindingCode]]
) -> Iterator[Holding]:
    for key, body, manager, disposable in live.listing():
        risk = tuple(code for code in FindingCode if code in codes.get((cluster, key.id), ()))
        maker = manager.id if manager else None
        yield Holding(cluster, key.id, size_of(body), maker, risk, disposable)
