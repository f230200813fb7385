"""`render build` and `render diff` on an estate, beside helm writing the same objects."""

import sys
from statistics import median

from bench.chart import write_chart
from bench.estate import project_name, write_estate
from bench.timing import RENDER, Sample, commit_all, print_heading, print_row, timed


def run(root, sizes, runs):
    commands = ("helm", "first `build`", "`build --check`", "warm `diff`")
    print_heading("Projects", *commands, "CPU s: helm, build, diff", "MB: the same")
    for size in sizes or (10, 100, 1000):
        scratch = root / str(size)
        prepare(scratch, size)
        helm, build, check, diff = measure(scratch, runs or (3 if size > 1000 else 5))
        print_row(
            f"{size:,}",
            f"{helm.seconds:.2f} s",
            *(f"{x.seconds:.2f} s ({x.seconds / helm.seconds:.2f})" for x in (build, check, diff)),
            ", ".join(f"{x.cpu_seconds:.1f}" for x in (helm, build, diff)),
            ", ".join(f"{x.megabytes:.0f}" for x in (helm, build, diff)),
        )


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
    commit_all(estate)
    spec = estate / "projects" / project_name(size // 2) / "project.yaml"
    spec.write_text(spec.read_text().replace(":1.0.0", ":1.0.1"))
    timed([RENDER, "build"], estate)
    timed([RENDER, "diff"], estate)  # fills the cache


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
    return [Sample(*map(median, zip(*rows, strict=True))) for rows in samples.values()]
