"""What `render audit` does."""

import os
from dataclasses import replace

from render.predict.audit import audit
from render.predict.report.content import Report
from render.workspace.marks.on_disk import StoredFiles
from render.workspace.marks.plan import PlannedMarks, plan_marks
from render.workspace.opening import WORKING_TREE, open_side
from render.workspace.options import ReadingFlags, tree_options, with_fetched


def audit_report(
    folder: str, flags: ReadingFlags, *, fix: bool = False
) -> tuple[Report, PlannedMarks | None]:
    """With `fix`, first write the missing marks, and report on the tree that has them."""
    side = open_side(folder)
    options, remarks = tree_options(flags, side)
    marks = None
    if fix:
        stored = StoredFiles(side)
        marks = plan_marks(side, replace(options, live=()), stored.read)
        stored.replace(marks.files)
    if marks and not options.live:
        found = marks.audit
    else:
        found = audit(open_side(folder) if marks else side, options)
    label = WORKING_TREE if side.label == os.curdir else side.label
    report = Report(found.verdict, (label,), tuple(remarks), holdings=found.holdings)
    return with_fetched(report, options), marks
