"""Stand-ins for GitHub: its API for comments, on loopback, and its runner for composite actions."""

import contextlib
import json
import os
import re
import subprocess
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import yaml

from tests.support.commands import ROOT, program, write_files

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
TOKEN = "test-token"
BOT = {"login": "github-actions[bot]", "type": "Bot"}


@dataclass
class Forge:
    url: str = ""
    comments: list = field(default_factory=list)
    writes: list = field(default_factory=list)
    write_status: int | None = None
    """The answer to every write, in place of doing it."""
    user: dict = field(default_factory=lambda: BOT)
    caches: dict = field(default_factory=dict)
    limits: dict = field(default_factory=dict)
    """For a method or a path: the status and headers of each answer before the first real one."""

    def answer(self, method, target, body):
        url = urlsplit(target)
        if method != "GET":
            self.writes.append(method)
            if self.write_status or len(body["body"]) > 65_536:
                return self.write_status or 422, {}
        if (method, url.path) == ("GET", "/user"):
            return (403, {}) if self.user is BOT else (200, self.user)
        if (method, url.path) == ("GET", "/repos/acme/fleet/issues/7/comments"):
            query = {key: int(value) for key, (value,) in parse_qs(url.query).items()}
            size = min(query.get("per_page", 30), 100)
            return 200, self.comments[(query.get("page", 1) - 1) * size :][:size]
        if (method, url.path) == ("POST", "/repos/acme/fleet/issues/7/comments"):
            return 201, self.add(body["body"], self.user)
        if method == "PATCH" and url.path.startswith("/repos/acme/fleet/issues/comments/"):
            comment = self.comments[int(url.path.rpartition("/")[2])]
            comment.update(body)
            return 200, comment
        return 404, {}

    def cache_step(self, action, inputs):
        """actions/cache/save, or actions/cache/restore."""
        folder = Path(inputs["path"])
        if action.startswith("actions/cache/save@"):
            assert inputs["key"] not in self.caches
            files = filter(Path.is_file, folder.rglob("*"))
            self.caches[inputs["key"]] = {f.relative_to(folder): f.read_bytes() for f in files}
            return {}
        keys = [key for key in self.caches if key.startswith(inputs["restore-keys"])]
        write_files(folder, self.caches[keys[-1]] if keys else {})
        return {"cache-matched-key": "".join(keys[-1:])}

    def add(self, body, user):
        self.comments.append({"id": len(self.comments), "body": body, "user": user})
        return self.comments[-1]


@contextlib.contextmanager
def serving(forge):
    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}")
            known = self.headers["Authorization"] == f"Bearer {TOKEN}"
            if limits := forge.limits.get(self.command) or forge.limits.get(self.path):
                (status, headers), reply = limits.pop(0), {"message": "API rate limit exceeded"}
            else:
                status, reply = forge.answer(self.command, self.path, body) if known else (401, {})
                headers = {}
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

        do_GET = do_POST = do_PATCH = answer

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        forge.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield forge
        server.shutdown()


@dataclass
class Job:
    status: int = 0
    log: str = ""
    summary: str = ""
    outputs: dict = field(default_factory=dict)


def run_action(workspace, temp, forge, event, inputs=None, done=None, environment=None):
    """Run action.yml's steps as the runner would. `done` gives the outputs of steps to skip.

    `fetch` is off unless inputs are given for it; None stands for the Action's own default.
    """
    inputs = {"fetch": "false"} | (inputs or {})
    values = {"github.token": TOKEN, "github.run_id": "1", "runner.temp": str(temp)}

    def expand(text):
        return re.sub(r"\$\{\{ (\S+) \}\}", lambda found: values.get(found[1], ""), text)

    for name, declared in ACTION["inputs"].items():
        given = inputs.get(name)
        values[f"inputs.{name}"] = expand(declared["default"]) if given is None else given
    (temp / "event.json").write_text(json.dumps(event))
    summary, output = temp / "summary.md", temp / "output"
    summary.write_text("")
    shared = os.environ | {
        "GITHUB_ACTION_PATH": str(ROOT),
        "GITHUB_API_URL": forge.url,
        "GITHUB_EVENT_PATH": str(temp / "event.json"),
        "GITHUB_OUTPUT": str(output),
        "GITHUB_REF_NAME": event.get("ref", "").removeprefix("refs/heads/"),
        "GITHUB_REPOSITORY": "acme/fleet",
        "GITHUB_STEP_SUMMARY": str(summary),
        # Three interpreters start in each run: let them share bytecode, outside the checkout.
        "PYTHONDONTWRITEBYTECODE": "",
        "PYTHONPYCACHEPREFIX": str(temp.parents[1] / "bytecode"),
        "RUNNER_TEMP": str(temp),
        "no_proxy": "127.0.0.1",
        **(environment or {}),
    }
    job = Job()
    for step in ACTION["runs"]["steps"]:
        name, _, wanted = step.get("if", "").partition(" == ")
        if job.status or (name and values[name] != wanted.strip("'")):
            continue
        outputs = (done or {}).get(step.get("id"))
        if "uses" in step:
            given = {key: expand(value) for key, value in step["with"].items()}
            outputs = forge.cache_step(step["uses"], given)
        elif outputs is None:
            output.write_text("")
            ran = subprocess.run(
                [program("bash"), "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]],
                cwd=workspace / expand(step.get("working-directory", ".")),
                env=shared | {key: expand(value) for key, value in step["env"].items()},
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
            )
            job.status, job.log = ran.returncode, job.log + ran.stdout
            outputs = dict(line.split("=", 1) for line in output.read_text().splitlines())
        values |= {f"steps.{step.get('id')}.outputs.{k}": v for k, v in outputs.items()}
    job.summary = summary.read_text(encoding="utf-8")
    job.outputs = {name: expand(output["value"]) for name, output in ACTION["outputs"].items()}
    return job
