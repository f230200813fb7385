"""A scratch estate, edited and rendered as a user would."""

import shutil
import textwrap
from pathlib import Path

import yaml

from tests.support.commands import ROOT, git, render, write_files

EXAMPLES = sorted(path.parent for path in (ROOT / "examples").glob("*/projects"))
PRUNE = "kustomize.toolkit.fluxcd.io/prune"
SSA = "kustomize.toolkit.fluxcd.io/ssa"


def project(name, body=""):
    return f"apiVersion: render/v1\nkind: Project\nname: {name}\n{textwrap.dedent(body)}\n"


def platform(body):
    return f"apiVersion: render/v1\nkind: Platform\n{textwrap.dedent(body)}\n"


def preview(name, body=""):
    """Give a preview's file, as `Estate.write` takes it."""
    head = f"apiVersion: render/v1\nkind: Environment\nname: {name}\nnamespaceSuffix: -{name}\n"
    return {f"environments/{name}.yaml": f"{head}ephemeral: true\n{body}\n"}


def id_of(body):
    metadata = body["metadata"]
    return "/".join(filter(None, (body["kind"], metadata.get("namespace"), metadata["name"])))


def notes(body):
    return body["metadata"].get("annotations", {})


def marks(body):
    """The values of the two Flux markers that the rules set."""
    return {notes(body)[key] for key in (PRUNE, SSA) if key in notes(body)}


def pod(body):
    spec = body["spec"]
    return (spec["jobTemplate"]["spec"] if "jobTemplate" in spec else spec)["template"]["spec"]


def files_in(folder):
    found = (
        path for path in Path(folder).rglob("*") if path.is_file() and ".git" not in path.parts
    )
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in sorted(found)}


def objects_in(folder):
    """By id, read with a parser that the product does not use."""
    return {
        id_of(body): body
        for path, data in files_in(folder).items()
        if not path.endswith("kustomization.yaml")
        for body in yaml.load_all(data, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    }


class Estate:
    def __init__(self, root):
        self.root = Path(root)
        self.root.mkdir(exist_ok=True)

    def copy(self, example):
        shutil.copytree(ROOT / "examples" / example, self.root, dirs_exist_ok=True)
        return self

    def write(self, files):
        write_files(self.root, files)
        return self

    def project(self, name, body=""):
        return self.write({f"projects/{name}/project.yaml": project(name, body)})

    def platform(self, body):
        return self.write({"platform.yaml": platform(body)})

    def edit(self, path, old, new):
        text = (self.root / path).read_text(encoding="utf-8")
        assert old in text, f"{old!r} is not in {path}"
        (self.root / path).write_bytes(text.replace(old, new).encode())
        return self

    def run(self, *arguments):
        return render(*arguments, cwd=self.root)

    def ok(self, *arguments):
        result = self.run(*arguments)
        assert result.status == 0, result.out + result.err
        return result

    def objects(self):
        self.ok("build")
        return objects_in(self.root / "rendered")

    def errors(self):
        """What a build says when it refuses, having changed nothing."""
        before = self.files()
        result = self.run("build")
        assert (result.status, result.out) == (2, ""), result.err
        assert self.files() == before
        return result.err

    def files(self, folder=""):
        return files_in(self.root / folder)

    def commit(self):
        if not (self.root / ".git").exists():
            git(self.root, "init", "--initial-branch=main")
        git(self.root, "add", "--all")
        git(self.root, "commit", "--allow-empty", "--message=change")
        return git(self.root, "rev-parse", "HEAD")

    def diff(self, *arguments):
        """Render, then judge the working tree against the last commit."""
        self.ok("build")
        result = self.run("diff", "--format=json", *arguments)
        assert result.status in (0, 1) and result.out, result.err
        return result.json

    def merge(self):
        report = self.diff()
        assert not report["blocked"], report["findings"]
        self.commit()
        return report
