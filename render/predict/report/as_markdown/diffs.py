"""The objects' diffs, folded, and cut to the room that the findings leave."""

from collections.abc import Sequence

from render.predict.report.as_markdown.blocks import as_many_as_fit, fold, left_out, size
from render.predict.report.content import Report
from render.predict.report.object_diff import ObjectDiff
from render.predict.report.spelling import code, fenced, html_code
from render.predict.verdict import Action
from render.text import plural

_SHORTEST_DIFF_BYTES = 400
_OPEN_DIFF_LINES = 20


def folded_diffs(report: Report, diffs: Sequence[ObjectDiff], room: int) -> list[str]:
    if not diffs:
        return []
    summary = f"Changes to {plural(len(report.edits), 'object')}"
    room -= size([fold(summary)])
    blocks = _fitted(diffs, room)
    if rest := sum(1 + len(diff.others) for diff in diffs[len(blocks) :]):
        blocks.append(left_out(plural(rest, "changed object"), report))
    return [fold(summary, *blocks)]


def _fitted(diffs: Sequence[ObjectDiff], room: int) -> list[str]:
    """Names come first. What room is left is shared, so that one long diff starves no other."""
    blocks: list[str] = []
    for diff in diffs:
        name = _object(diff, 0)
        if (room := room - size([name])) < 0:
            return blocks
        blocks.append(name)
    wanted = {n: size([_object(diff, None)]) - size([blocks[n]]) for n, diff in enumerate(diffs)}
    for done, n in enumerate(sorted(wanted, key=wanted.__getitem__)):
        share = min(room, max(room // (len(diffs) - done), _SHORTEST_DIFF_BYTES))
        block = _object(diffs[n], None if wanted[n] <= share else share - _SHORTEST_DIFF_BYTES // 2)
        if (cost := size([block]) - size([blocks[n]])) <= room:
            blocks[n], room = block, room - cost
    return blocks


def _object(diff: ObjectDiff, room: int | None) -> str:
    """With as much of its diff as fits in `room`; with all of it for None."""
    clusters = ", ".join(map(html_code, diff.clusters))
    title = f"<b>{diff.edit.verb}</b> {html_code(str(diff.edit.change.id))} on {clusters}"
    if diff.edit.renamed:
        title += " ({} becomes {})".format(*map(html_code, diff.edit.renamed))
    elif diff.edit.change.via:
        title += f" (with {html_code(str(diff.edit.change.via))})"
    elif release := diff.edit.change.release:
        title += f" (in {html_code(str(release))}, chart {html_code(diff.edit.change.chart)})"
    if diff.others:
        title += f", and the same in {len(diff.others):,} more"
    lines = list(diff.lines) if room is None else as_many_as_fit(diff.lines, room)
    if not lines:
        return f"<div>{title}{', diff left out' if diff.lines else ''}</div>"
    if rest := len(diff.lines) - len(lines):
        lines.append(f"@@ {plural(rest, 'more line')} left out to fit a comment @@")
    is_short_edit = len(lines) <= _OPEN_DIFF_LINES and diff.edit.change.action is Action.CONFIGURED
    others = [f"Also in {', '.join(map(code, diff.others))}"] if diff.others else []
    return fold(title, fenced(lines, "diff"), *others, is_open=is_short_edit)
