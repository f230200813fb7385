"""Run `render diff` on the merge result, which also checks that rendered trees are fresh.

The step succeeds whatever the verdict, so that the comment is brought up to date first.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import runner
from revisions import NoRevision, to_compare

from render.cli.boundary import BAD_INPUT, CHECK_FAILED
from render.predict.report.spelling import fenced, inert_in_log, one_line

_SUMMARY_BYTES = 1_000_000
_ERROR_LINES, _ERROR_COLUMNS = 50, 250


def main() -> None:
    folder = Path(tempfile.mkdtemp(prefix="render-", dir=os.environ["RUNNER_TEMP"]))
    markdown, as_json, text = (folder / f"report.{end}" for end in ("md", "json", "txt"))
    status, errors = _diff({"markdown": markdown, "json": as_json, "text": text})

    has_report = status in (0, CHECK_FAILED) and text.exists()
    if has_report:
        print("::group::The whole report", flush=True)
        sys.stdout.buffer.write(text.read_bytes() + b"::endgroup::\n")
    else:
        status = status or BAD_INPUT
        markdown.write_bytes(_failure(errors).encode())
        runner.annotate("error", errors)

    summary = markdown.read_text(encoding="utf-8")
    runner.append("GITHUB_STEP_SUMMARY", runner.cut(summary, _SUMMARY_BYTES, "The log has all."))
    outputs = {
        "status": status,
        "blocked": json.dumps(status != 0),
        "quiet": json.dumps(has_report and _is_quiet(as_json, summary)),
        "markdown": markdown,
        "json": as_json if has_report else "",
    }
    runner.append("GITHUB_OUTPUT", "".join(f"{name}={value}\n" for name, value in outputs.items()))


def _diff(copies: dict[str, Path]) -> tuple[int, str]:
    try:
        sides = to_compare(runner.event(), os.environ.get("RENDER_BASE", "").strip())
    except NoRevision as error:
        return BAD_INPUT, str(error)
    entries = filter(None, map(str.strip, os.environ.get("RENDER_ENTRY", "").splitlines()))
    options = [f"--entry={entry}" for entry in entries]
    options += (f"--save={format}:{file}" for format, file in copies.items())
    # -P keeps the checkout, which a pull request controls, off the module path.
    command = [sys.executable, "-P", "-m", "render", "diff", "--format=github", *options, *sides]
    done = subprocess.run(command, stderr=subprocess.PIPE)
    return done.returncode, done.stderr.decode(errors="replace").strip()


def _is_quiet(as_json: Path, markdown: str) -> bool:
    report = json.loads(as_json.read_bytes())
    is_loud = any(finding["severity"] != "note" for finding in report["findings"])
    return not (report["changes"] or is_loud or "\n**Note:**" in markdown)


def _failure(errors: str) -> str:
    lines = [inert_in_log(one_line(line))[:_ERROR_COLUMNS] for line in errors.split("\n")]
    if lines[_ERROR_LINES:]:
        lines[_ERROR_LINES:] = ["... the log has the rest"]
    return f"### 🛑 Blocked: this change could not be checked\n\n{fenced(lines, 'text')}\n"


if __name__ == "__main__":
    main()
