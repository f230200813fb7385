"""Run `render diff` on the merge result, which also checks that rendered trees are fresh.

The step succeeds whatever the verdict, so that the comment is brought up to date first.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import runner
from revisions import NoRevision, to_compare

from render.cli.boundary import BAD_INPUT, CHECK_FAILED, INTERNAL_ERROR
from render.digest import sha256
from render.predict.report.spelling import fenced, inert_in_log, one_line

_SUMMARY_BYTES = 1_000_000
_ERROR_LINES, _ERROR_COLUMNS = 50, 250
_SWITCHES = {"strict": "false", "fetch": "true"}
"""The defaults, which hold also where a workflow passes an empty value."""


class BadInput(Exception):
    """With the cause and the fix."""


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
        markdown.write_bytes(_failure(errors, status).encode())
        runner.annotate("error", errors)

    summary = markdown.read_text(encoding="utf-8")
    runner.append("GITHUB_STEP_SUMMARY", runner.cut(summary, _SUMMARY_BYTES, "The log has all."))
    report = json.loads(as_json.read_bytes()) if has_report else None
    digest = _cache_digest()
    is_restored = os.environ.get("RENDER_CACHE_KEY", "").endswith(digest)
    outputs = {
        "cache-digest": digest,
        "save": json.dumps(bool(digest) and not is_restored),
        "status": status,
        "blocked": json.dumps(status != 0),
        "complete": json.dumps(bool(report and report["complete"])),
        "quiet": json.dumps(bool(report and _is_quiet(report, summary))),
        "markdown": markdown,
        "json": as_json if has_report else "",
    }
    runner.append("GITHUB_OUTPUT", "".join(f"{name}={value}\n" for name, value in outputs.items()))


def _diff(copies: dict[str, Path]) -> tuple[int, str]:
    """Run the command, and give its exit status and its errors."""
    try:
        options = _options()
        sides = to_compare(runner.event(), os.environ.get("RENDER_BASE", "").strip())
    except (BadInput, NoRevision) as error:
        return BAD_INPUT, str(error)
    options += [f"--save={format}:{file}" for format, file in copies.items()]
    # -P keeps the checkout, which a pull request controls, off the module path.
    command = [sys.executable, "-P", "-m", "render", "diff", "--format=github", *options, *sides]
    environment = os.environ | {"XDG_CACHE_HOME": os.environ["RENDER_CACHE"]}
    done = subprocess.run(command, stderr=subprocess.PIPE, env=environment)
    return done.returncode, done.stderr.decode(errors="replace").strip()


def _options() -> list[str]:
    """Turn the Action's inputs into flags. Raises BadInput."""
    options = []
    for name, default in _SWITCHES.items():
        value = os.environ.get(f"RENDER_{name.upper()}", "false").strip().lower() or default
        if value not in ("true", "false"):
            raise BadInput(f"The input `{name}` is '{value}'. Write `true` or `false`.")
        if value == "true":
            options.append(f"--{name}")
    for name in ("entry", "live"):
        lines = map(str.strip, os.environ.get(f"RENDER_{name.upper()}", "").splitlines())
        options += [f"--{name}={line}" for line in lines if line]
    return options


def _cache_digest() -> str:
    """Sum up the cache for its key, since a saved one cannot change. Empty if it holds nothing."""
    folder = Path(os.environ["RENDER_CACHE"], "render")
    listing = b""
    for file in sorted(filter(Path.is_file, folder.rglob("*"))):
        # All other files are named after what they hold, or were made from.
        content = file.read_bytes() if file.parent.name == "references" else b""
        listing += file.name.encode() + content
    return sha256(listing) if listing else ""


def _is_quiet(report: dict[str, Any], markdown: str) -> bool:
    is_loud = any(finding["severity"] != "note" for finding in report["findings"])
    return report["complete"] and not (report["changes"] or is_loud or "\n**Note:**" in markdown)


def _failure(errors: str, status: int) -> str:
    lines = [inert_in_log(one_line(line))[:_ERROR_COLUMNS] for line in errors.split("\n")]
    if lines[_ERROR_LINES:]:
        lines[_ERROR_LINES:] = ["... the log has the rest"]
    title = "🛑 Blocked: this change could not be checked"
    if status == INTERNAL_ERROR:
        title = "💥 No verdict: render has a bug, and did not check this change"
    return f"### {title}\n\n{fenced(lines, 'text')}\n"


if __name__ == "__main__":
    main()
