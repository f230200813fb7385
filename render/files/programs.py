"""Find git, kustomize and helm, and keep the user's environment from the last two."""

import os


def find_program(name: str) -> str | None:
    """On PATH. Unlike `shutil.which`, never in the current folder, which a pull request fills."""
    for folder in filter(os.path.isabs, os.get_exec_path()):
        path = os.path.join(folder, f"{name}.exe" if os.name == "nt" else name)
        if os.path.isfile(path) and os.access(path, os.X_OK):
            return path
    return None


def confined_environment(program: str, names: tuple[str, ...], home: str) -> dict[str, str]:
    """No PATH and no credentials, unless the program is not really one of `names`.

    A version manager's shim needs the user's environment to find the real program.
    """
    with open(program, "rb") as file:
        is_script = file.read(2) == b"#!"
    if is_script or not os.path.basename(os.path.realpath(program)).startswith(names):
        return dict(os.environ)
    inherited = {name: os.environ[name] for name in ("SYSTEMROOT",) if name in os.environ}
    return {"PATH": "", "HOME": home, "GOMAXPROCS": "1", "GOGC": "400", **inherited}
