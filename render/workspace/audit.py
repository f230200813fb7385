"""What `render audit` does."""

import os
import shutil
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from render.diagnostics import Code, Position, refusal
from render.files.folders import FolderSnapshot
from render.importer.fix.lines import CannotMark
from render.importer.fix.marks import PlannedMarks, plan_marks
from render.predict.audit import audit
from render.predict.report.content import Report
from render.workspace.opening import WORKING_TREE, open_side
from render.workspace.options import ReadingFlags, tree_options, with_fetched


def audit_report(
    folder: str, flags: ReadingFlags, *, fix: bool = False
) -> tuple[Report, PlannedMarks | None]:
    """With `fix`, first write the missing marks, and report on the tree that has them."""
    side = open_side(folder)
    options, remarks = tree_options(flags, side)
    marks = plan_marks(side, replace(options, live=()), partial(_stored, side)) if fix else None
    if marks:
        _replace_files({Path(side.place(path)): new for path, new in marks.files.items()})
    if marks and not options.live:
        found = marks.audit
    else:
        found = audit(open_side(folder) if marks else side, options)
    label = WORKING_TREE if side.label == os.curdir else side.label
    report = Report(found.verdict, (label,), tuple(remarks), holdings=found.holdings)
    return with_fetched(report, options), marks


def _stored(side: FolderSnapshot, path: str) -> bytes:
    """With its own line ends, where the snapshot has those that Git would commit."""
    if path not in side.paths or not os.path.isfile(side.place(path)):
        raise CannotMark("its file is not in this checkout")
    if not os.access(side.place(path), os.W_OK):
        raise CannotMark("its file is read-only")
    return Path(side.place(path)).read_bytes()


def _replace_files(files: Mapping[Path, bytes]) -> None:
    """Write every draft before the first rename, so that a full disk changes nothing."""
    drafts: dict[Path, Path] = {}
    try:
        for file, content in files.items():
            descriptor, name = tempfile.mkstemp(prefix=".render-", dir=file.parent)
            drafts[file] = Path(name)
            with open(descriptor, "wb") as draft:
                draft.write(content)
            shutil.copymode(file, name)
    except OSError as error:
        cause = f"cannot write: {error.strerror}; no file was changed"
        fix = "check the folder's permissions and the disk, and run again"
        raise refusal(Position(os.path.relpath(file)), Code.UNWRITABLE, cause, fix) from None
    else:
        for file, path in drafts.items():
            path.replace(file)
    finally:
        for path in drafts.values():
            path.unlink(missing_ok=True)
