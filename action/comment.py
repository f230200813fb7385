"""Keep one comment on the pull request.

A comment that cannot be written does not fail the check, unless a rate limit leaves an earlier
verdict on the pull request.
"""

import itertools
import json
import os
import time
import urllib.error
import urllib.parse
import urllib.request
from http import HTTPStatus
from http.client import HTTPException
from pathlib import Path
from typing import Any

import runner

_COMMENT_BYTES = 65_536
_PAGE = 100
_REFUSED = (401, 403, 404)
_TRIES = 3
_LONGEST_WAIT_SECONDS = 60


class RateLimited(Exception):
    """GitHub asks for more time than a job should wait."""


def main() -> None:
    pull = runner.event().get("pull_request")
    if not pull:
        return
    key = urllib.parse.quote(os.environ["RENDER_COMMENT_KEY"], safe="")[:100]
    marker = f"<!-- gitops-render: {key} -->"
    issues = f"/repos/{os.environ['GITHUB_REPOSITORY']}/issues"
    comments = f"{issues}/{pull['number']}/comments"
    report = Path(os.environ["RENDER_MARKDOWN"]).read_text(encoding="utf-8")
    body = runner.cut(f"{marker}\n{report}", _COMMENT_BYTES, "See the job summary.")

    may_be_stale = pull.get("comments") != 0
    try:
        ours = _find_ours(comments, marker)
        may_be_stale = ours is not None
        if ours and ours["body"].strip() != body.strip():
            _call("PATCH", f"{issues}/comments/{ours['id']}", {"body": body})
        elif not ours and os.environ["RENDER_QUIET"] != "true":
            _call("POST", comments, {"body": body})
    except (RateLimited, OSError, HTTPException, ValueError) as error:
        _say_why_not(error, may_be_stale)


def _say_why_not(error: Exception, may_be_stale: bool) -> None:
    stale = " The comment there may show an earlier verdict." if may_be_stale else ""
    if isinstance(error, RateLimited):
        runner.annotate(
            "error" if may_be_stale else "warning",
            f"GitHub's rate limit kept the report off the pull request.{stale} "
            "This run's report is in the job summary. Run the job again later.",
        )
        runner.append("GITHUB_OUTPUT", f"stale={json.dumps(may_be_stale)}\n")
    elif isinstance(error, urllib.error.HTTPError) and error.code in _REFUSED:
        runner.annotate(
            "notice",
            f"This token may not comment (HTTP {error.code}); the report is in the job "
            "summary. That is normal for a fork. Otherwise grant `pull-requests: write`.",
        )
    else:
        message = f"The report could not be written to the pull request ({error}).{stale}"
        runner.annotate("warning", f"{message} See the job summary.")


def _find_ours(comments: str, marker: str) -> dict[str, Any] | None:
    """Find it by its marker and its author: anyone can paste the marker, and edit the verdict."""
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
    for tries_left in reversed(range(_TRIES)):
        try:
            with urllib.request.urlopen(request, timeout=30) as response:
                return json.load(response)
        except urllib.error.HTTPError as error:
            wait = _rate_limit_wait(error)
            if wait is None:
                raise
        if wait > _LONGEST_WAIT_SECONDS or not tries_left:
            break
        time.sleep(wait)
    raise RateLimited


def _rate_limit_wait(error: urllib.error.HTTPError) -> float | None:
    """Give the seconds to wait, or None for no rate limit. One can be a 403, as for a fork."""
    if error.code not in (HTTPStatus.FORBIDDEN, HTTPStatus.TOO_MANY_REQUESTS):
        return None
    after = error.headers.get("retry-after", "")
    if after.isdigit():
        return int(after)
    if error.headers.get("x-ratelimit-remaining") == "0":
        reset = error.headers.get("x-ratelimit-reset", "")
        return max(int(reset) - time.time(), 0) + 1 if reset.isdigit() else _LONGEST_WAIT_SECONDS
    is_limit = error.code == HTTPStatus.TOO_MANY_REQUESTS or b"rate limit" in error.read().lower()
    return _LONGEST_WAIT_SECONDS if is_limit else None


if __name__ == "__main__":
    main()
