"""Render the starter example in a scratch folder, then show a careless edit being blocked."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

STARTER = Path(__file__).parents[1] / "examples/starter"


def render(folder, *arguments, expected=0):
    print(f"\n$ render {' '.join(arguments)}", flush=True)
    command = [sys.executable, "-m", "render", *arguments]
    done = subprocess.run(
        command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8"
    )
    if done.returncode != expected:
        sys.exit(done.stdout)
    return done.stdout


def main():
    with tempfile.TemporaryDirectory() as scratch:
        before, after = Path(scratch, "before"), Path(scratch, "after")
        shutil.copytree(STARTER / "projects", before / "projects")
        print(render(before, "build"))
        for file in sorted((before / "rendered").rglob("*.yaml")):
            print(" ", file.relative_to(before).as_posix())
        print(render(before, "explain", "PersistentVolumeClaim/notes/uploads"))

        print("Now someone renames the claim 'uploads' to 'files'.")
        spec = shutil.copytree(before, after) / "projects/notes/project.yaml"
        spec.write_text(spec.read_text().replace(": uploads", ": files"))
        print(render(scratch, "build", "after").splitlines()[0])
        print(render(scratch, "diff", "before", "after", expected=1).partition("\nChanges")[0])
        print("The specs and their whole tree are in examples/starter.")


if __name__ == "__main__":
    main()
