"""Time render beside helm, as whole processes: python -m bench [--runs N] [SIZE ...]"""

import argparse
import compileall
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from bench.chart import write_chart
from bench.estate import project_name, write_estate

RENDER = str(Path(sys.executable).with_name("render"))
_GIT = ("git", "-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0")


def timed(command, folder):
    """Seconds, and the peak memory of the largest process in MB."""
    start = time.perf_counter()
    process = subprocess.Popen(
        command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed with {process.returncode}")
    return seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def objects_in(folder):
    """Each object's text without comments, to show that both programs do the same job."""
    files = (file for file in folder.rglob("*.yaml") if file.name != "kustomization.yaml")
    return sorted(
        hash(lines)
        for file in files
        for document in file.read_text().split("---\n")
        if (lines := tuple(x for x in document.splitlines() if x and not x.startswith("#")))
    )


def prepare(scratch, size):
    """A rendered estate with one Project edited since its commit, its chart, and bare specs."""
    estate = scratch / "estate"
    write_estate(estate, size)
    write_estate(scratch / "fresh", size)
    timed([RENDER, "build"], estate)
    write_chart(scratch / "chart", estate, size)
    timed(["helm", "template", "chart", "--output-dir", "out"], scratch)
    if objects_in(scratch / "out") != objects_in(estate / "rendered"):
        sys.exit("helm and render wrote different objects")
    for arguments in (["init", "-b", "main"], ["add", "."], ["commit", "-m", "base"], ["gc"]):
        timed([*_GIT, *arguments], estate)
    spec = estate / "projects" / project_name(size // 2) / "project.yaml"
    spec.write_text(spec.read_text().replace(":1.0.0", ":1.0.1"))
    timed([RENDER, "build"], estate)


def measure(scratch, runs):
    """The commands take turns, so that a slow minute slows them all."""
    commands = {
        "helm": (["helm", "template", "chart", "--output-dir", "out"], scratch),
        "build": ([RENDER, "build"], scratch / "fresh"),
        "check": ([RENDER, "build", "--check"], scratch / "estate"),
        "diff": ([RENDER, "diff"], scratch / "estate"),
    }
    samples = {name: [] for name in commands}
    for run in range(runs):
        # Moved, not deleted: a file system is slow to reuse inodes that it has just freed.
        for output in (scratch / "out", scratch / "fresh/rendered"):
            if output.exists():
                output.rename(scratch / f"old-{output.name}-{run}")
        for name, command in commands.items():
            samples[name].append(timed(*command))
    return {
        name: (statistics.median(s for s, _ in rows), max(mb for _, mb in rows))
        for name, rows in samples.items()
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[10, 100, 1000, 10000])
    parser.add_argument("--runs", type=int, help="default: 9, and 3 past 1,000 Projects")
    options = parser.parse_args()
    if not shutil.which("helm"):
        sys.exit("helm is not on PATH; `make tools` installs it")
    # As pip does on install; an editable checkout may have no byte code.
    compileall.compile_dir(Path(__file__).parents[1] / "render", quiet=1)
    print("| Projects | helm | first `build` | `build --check` | `diff` | MB: helm, build, diff |")
    print("|---:|---:|---:|---:|---:|---:|")
    with tempfile.TemporaryDirectory() as root:
        for size in options.sizes:
            scratch = Path(root, str(size))
            prepare(scratch, size)
            results = measure(scratch, options.runs or (3 if size > 1000 else 9))
            helm = results["helm"][0]
            cells = [f"{s:.2f} s ({s / helm:.2f})" for s, _ in list(results.values())[1:]]
            memory = ", ".join(f"{results[name][1]:.0f}" for name in ("helm", "build", "diff"))
            print(f"| {size:,} | {helm:.2f} s | {' | '.join(cells)} | {memory} |", flush=True)


if __name__ == "__main__":
    main()
