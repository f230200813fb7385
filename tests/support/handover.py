"""Hand-written repositories, and `render import` run on them."""

import yaml

from tests.support.trees import ENTRY, flux, namespace


def write(estate, folders):
    for folder, objects in folders.items():
        estate.write({f"{folder}/objects.yaml": yaml.dump_all(objects).encode()})
    return estate


def one_app(estate, *objects, beside=(), **spec):
    return write(estate, {ENTRY: [flux("app", **spec), *beside], "app": [namespace(), *objects]})


def listing(*resources, **fields):
    """Give the text of a kustomization.yaml."""
    return yaml.dump({"resources": list(resources), **fields})


def run(estate, *arguments):
    entries = sorted(f"clusters/{each.name}" for each in estate.root.glob("clusters/*")) or [ENTRY]
    return estate.run("import", *(arguments or ["app"]), *(f"--entry={each}" for each in entries))


def imported(estate, *arguments):
    result = run(estate, *arguments)
    assert result.status == 0, result.out + result.err
    return result.out


def refused(estate, *arguments):
    """Give what an import says when it refuses, having changed nothing."""
    before = estate.files()
    result = run(estate, *arguments)
    assert (result.status, result.out, estate.files()) == (2, "", before), result.out + result.err
    return result.err


def both_steps(estate, *arguments, status=0):
    """Make and commit the two merges, and yield after each. `estate.said` has the last output."""
    estate.commit()
    for step in ("protect", "hand-over"):
        result = run(estate, *(arguments or ["app"]), f"--step={step}")
        estate.said = result.out
        assert result.status == status, result.out + result.err
        assert "\nerror[" not in result.out and "warning[move-race]" not in result.out, result.out
        estate.commit()
        yield estate


def handed_over(estate, *arguments, status=0):
    """Make both merges, and give what the second says."""
    list(both_steps(estate, *arguments, status=status))
    return estate.said


def hand_written(estate):
    ours = (".render/", "projects/", "rendered/", "platform.yaml")
    return {path: data for path, data in estate.files().items() if not path.startswith(ours)}


def spec_of(estate, name="app"):
    return yaml.safe_load(estate.files()[f"projects/{name}/project.yaml"])


def written(estate):
    return b"".join(estate.files("projects").values()).decode()
