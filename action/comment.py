"""Keep one comment on the pull request. Failing to is never a reason to fail the check."""

import itertools
import json
import os
import urllib.error
import urllib.parse
import urllib.request
from http.client import HTTPException
from pathlib import Path
from typing import Any

import runner

_COMMENT_BYTES = 65_536
_PAGE = 100
_REFUSED = (401, 403, 404)


def main() -> None:
    pull = runner.event().get("pull_request")
    if not pull:
        return
    try:
        _keep_comment(pull["number"])
    except (OSError, HTTPException, ValueError) as error:
        if isinstance(error, urllib.error.HTTPError) and error.code in _REFUSED:
            runner.annotate(
                "notice",
                f"This token may not comment (HTTP {error.code}); the report is in the job "
                "summary. That is normal for a fork. Otherwise grant `pull-requests: write`.",
            )
        else:
            message = f"The comment could not be written ({error}); see the job summary."
            runner.annotate("warning", message)


def _keep_comment(number: int) -> None:
    key = urllib.parse.quote(os.environ["RENDER_COMMENT_KEY"], safe="")[:100]
    marker = f"<!-- gitops-render: {key} -->\n"
    report = Path(os.environ["RENDER_MARKDOWN"]).read_text(encoding="utf-8")
    body = runner.cut(marker + report, _COMMENT_BYTES, "See the job summary.")
    issues = f"/repos/{os.environ['GITHUB_REPOSITORY']}/issues"

    ours = _find_ours(f"{issues}/{number}/comments", marker.strip())
    if ours and ours["body"].strip() != body.strip():
        _call("PATCH", f"{issues}/comments/{ours['id']}", {"body": body})
    elif not ours and os.environ["RENDER_QUIET"] != "true":
        _call("POST", f"{issues}/{number}/comments", {"body": body})


def _find_ours(comments: str, marker: str) -> dict[str, Any] | None:
    """Anyone can paste the marker, and could then edit the verdict: the author counts too."""
    for page in itertools.count(1):
        found = _call("GET", f"{comments}?per_page={_PAGE}&page={page}")
        for comment in found:
            if (comment.get("body") or "").startswith(marker) and _is_us(comment.get("user") or {}):
                return dict(comment)
        if len(found) < _PAGE:
            break
    return None


def _is_us(author: dict[str, Any]) -> bool:
    try:
        return bool(author.get("login") == _call("GET", "/user")["login"])
    except urllib.error.HTTPError as error:
        if error.code not in _REFUSED:
            raise
        return author.get("type") == "Bot"  # a workflow's or an app's token is no user


def _call(method: str, path: str, payload: object = None) -> Any:
    request = urllib.request.Request(
        os.environ["GITHUB_API_URL"].rstrip("/") + path,
        data=None if payload is None else json.dumps(payload).encode(),
        headers={"Accept": "application/vnd.github+json", "Content-Type": "application/json"},
        method=method,
    )
    request.add_unredirected_header("Authorization", f"Bearer {os.environ['RENDER_TOKEN'].strip()}")
    with urllib.request.urlopen(request, timeout=30) as response:
        return json.load(response)


if __name__ == "__main__":
    main()
