"""The comment's tables: versions, promotions, counts of changes, and an audit's data."""

from collections.abc import Iterator, Sequence

from render.predict.report import overview
from render.predict.report.as_markdown.blocks import (
    as_many_as_fit,
    fold,
    left_out,
    row,
    size,
    table,
)
from render.predict.report.content import Report
from render.predict.report.holding import Holding
from render.predict.report.spelling import cell, code, fenced, one_line, prose
from render.predict.verdict import Action
from render.text import plural

_MOST_ROWS = 20
"""Of a table that stands in the open."""
_MOST_RESOLVED = 40
_RESOLVED_COLUMNS = 200


def under_the_verdict(report: Report) -> Iterator[str]:
    yield from _versions(report)
    yield from _promotions(report)
    if report.holdings and is_large_audit(report):
        yield _states(report.holdings)


def is_large_audit(report: Report) -> bool:
    return len(report.holdings or ()) > _MOST_ROWS


def _versions(report: Report) -> Iterator[str]:
    rows = overview.version_rows(report.versions)
    if not rows:
        return
    is_rendered = any(version.environment for version in report.versions)
    cells = (
        [cell(r.where), f"{r.kind} {cell(r.name)}", r.old and cell(r.old), cell(r.new)]
        for r in rows[:_MOST_ROWS]
    )
    head = ["Environment" if is_rendered else "Cluster", "Runs", "Old", "New"]
    yield table(head, [":--"] * len(head), *cells)
    if rest := len(rows[_MOST_ROWS:]):
        yield f"_And {rest:,} more. `render diff --format json` lists them all._"


def _promotions(report: Report) -> Iterator[str]:
    rows = overview.promotion_rows(report.verdict.promotions)
    if rows:
        yield "\n".join(map(_promotion, rows[:_MOST_ROWS]))
    if rest := len(rows[_MOST_ROWS:]):
        yield left_out(plural(rest, "promotion"), report)


def _promotion(promotion: overview.PromotionRow) -> str:
    projects, environment = code(promotion.projects), code(promotion.environment)
    if promotion.source:
        text = f"- **Promotes** {projects} to {environment} from {code(promotion.source)}"
    else:
        text = f"- **Sets by hand** {projects} in {environment}"
    if promotion.approved_by:
        text += f", approved by {code(promotion.approved_by)}"
    if promotion.reason:
        text += f": {prose(promotion.reason)}"
    return text


def _states(holdings: Sequence[Holding]) -> str:
    cells = (
        [f"**{one.state}**" if one.is_at_risk else one.state, f"{one.objects:,}", one.size]
        for one in overview.state_rows(holdings)
    )
    return table(["State", "Objects", "Size"], [":--", "--:", "--:"], *cells)


def counts(report: Report) -> list[str]:
    by_cluster = report.counts
    if not by_cluster:
        return []
    actions = [action for action in Action if any(count[action] for count in by_cluster.values())]
    head = ["Cluster", *(action.capitalize() for action in actions)]
    cells = (
        [cell(cluster), *(f"{count[action]:,}" for action in actions)]
        for cluster, count in by_cluster.items()
    )
    return [table(head, [":--", *["--:"] * len(actions)], *cells)]


def resolved(report: Report) -> list[str]:
    if not report.resolved:
        return []
    lines = [one_line(str(one))[:_RESOLVED_COLUMNS] for one in report.resolved[:_MOST_RESOLVED]]
    if report.resolved[_MOST_RESOLVED:]:
        lines.append("... the text report has the rest")
    return [fold(f"{plural(len(report.resolved), 'version')} resolved", fenced(lines, "text"))]


def data(report: Report, holdings: Sequence[Holding], room: int) -> str:
    summary = f"Data in {plural(len(holdings), 'object')}"
    head = table(
        ["Cluster", "Object", "Size", "State", "Backup"], [":--", ":--", "--:", ":--", ":--"]
    )
    rows = [
        row(
            [
                cell(one.cluster),
                cell(str(one.id)),
                cell(one.size) if one.size else "",
                one.protection,
                cell(one.backup) if one.savers else one.backup,
            ]
        )
        for one in holdings
    ]
    shown = as_many_as_fit(rows, room - size([fold(summary, head)]))
    blocks = ["\n".join([head, *shown])]
    if rest := len(rows) - len(shown):
        blocks.append(left_out(plural(rest, "object"), report))
    return fold(summary, *blocks, is_open=not is_large_audit(report))
