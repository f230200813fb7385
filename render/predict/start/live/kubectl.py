"""Ask one cluster through the real kubectl, so that every way of signing in works."""

import json
import os
import re
from functools import cached_property
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit

from render.diagnostics import Code, InputError, refusal
from render.files.programs import Finished, ProgramError, find_program, run_program
from render.kube.objects import Body, GroupKind, dig, list_at

PAGE_SIZE = 1500
"""Large, since starting kubectl costs more than a page does."""
_REQUEST_SECONDS = 60
_SIGN_IN_SECONDS = 300
_QUICK_START = {"GOGC": "400", "GOMAXPROCS": "1"}
_LOG_LINE = re.compile(r"[EWI]\d{4} ")


class Resource(NamedTuple):
    """A kind, as the API server serves it."""

    plural: str
    api_version: str
    is_namespaced: bool
    kind: str

    @property
    def group_kind(self) -> GroupKind:
        return self.api_version.rpartition("/")[0], self.kind

    def __str__(self) -> str:
        return ".".join(filter(None, (self.plural, self.group_kind[0])))


class Kubectl:
    def __init__(self, context: str) -> None:
        program = find_program("kubectl")
        if not program:
            cause, fix = "--live needs kubectl, which is not on PATH", "install kubectl"
            raise refusal(None, Code.MISSING_PROGRAM, cause, fix)
        self._context = context
        self._command = [program, f"--context={context}", f"--request-timeout={_REQUEST_SECONDS}s"]

    def resources(self) -> dict[GroupKind, Resource]:
        """List the served kinds. kubectl also fails if just one extension server is down."""
        done = self._run("api-resources", "--no-headers", "--verbs=list")
        rows = (line.split() for line in done.output.decode(errors="replace").splitlines())
        found = []
        for row in rows:
            if len(row) in (4, 5):  # with or without short names
                plural, *_, api_version, is_namespaced, kind = row
                found.append(Resource(plural, api_version, is_namespaced == "true", kind))
        if not any(resource.api_version == "v1" for resource in found):
            raise self._failure(done)
        return {resource.group_kind: resource for resource in found}

    def _list_by_name(self, resource: Resource) -> list[Body] | None:
        """List without `--raw`, which drops the server's path before kubectl 1.34."""
        group, _, version = resource.api_version.rpartition("/")
        options = ("--all-namespaces", "--show-managed-fields", f"--chunk-size={PAGE_SIZE}")
        done = self._run("get", f"{resource.plural}.{version}.{group}", "-o=json", *options)
        if _is_forbidden(done):
            return None
        return list_at(self._page(done), "items")

    def list(self, resource: Resource) -> list[Body] | None:
        """Read a kind in all namespaces; None if RBAC forbids it.

        `--raw` spares kubectl from decoding and encoding each object, which is most of its work.
        """
        if self._is_under_a_path:
            return self._list_by_name(resource)
        root = "apis" if "/" in resource.api_version else "api"
        found: list[Body] = []
        query: dict[str, object] = {"limit": PAGE_SIZE}
        while query.get("continue", True):
            path = f"/{root}/{resource.api_version}/{resource.plural}?{urlencode(query)}"
            done = self._run("get", f"--raw={path}")
            if _is_forbidden(done):
                return None
            page = self._page(done)
            typed = {"apiVersion": resource.api_version, "kind": resource.kind}
            found += (item | typed for item in list_at(page, "items"))
            query["continue"] = dig(page, "metadata", "continue")
        return found

    @cached_property
    def _is_under_a_path(self) -> bool:
        """Tell whether a proxy, such as Rancher's, serves the cluster at https://HOST/PATH."""
        done = self._run("config", "view", "--minify", "-o=jsonpath={.clusters[0].cluster.server}")
        return bool(urlsplit(done.output.decode(errors="replace")).path.strip("/"))

    def _page(self, done: Finished) -> Body:
        if done.status:
            raise self._failure(done)
        try:
            page: Body = json.loads(done.output)
        except ValueError:
            page = {}
        if not isinstance(page, dict) or "items" not in page:
            raise self._unreadable("its answer is not a list of objects")
        return page

    def _run(self, *arguments: str) -> Finished:
        try:
            return run_program(
                [*self._command, *arguments],
                environment=_QUICK_START | os.environ,
                stdin=None,
                seconds=_SIGN_IN_SECONDS,
            )
        except ProgramError as error:
            raise self._unreadable(f"kubectl {error.how}") from None

    def _failure(self, done: Finished) -> InputError:
        lines = done.errors.splitlines()
        said = [line.strip() for line in lines if line.strip() and not _LOG_LINE.match(line)]
        return self._unreadable(" ".join(said)[:400] or f"kubectl exits with {done.status}")

    def _unreadable(self, why: str) -> InputError:
        cause = f"cannot read the cluster of context '{self._context}': {why}"
        fix = "check that `kubectl get namespaces` works with that `--context`, or leave out --live"
        return refusal(None, Code.CLUSTER_UNREADABLE, cause, fix)


def _is_forbidden(done: Finished) -> bool:
    return done.status != 0 and "(Forbidden)" in done.errors
