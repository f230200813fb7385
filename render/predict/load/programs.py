"""Find git and kustomize."""

import os


def find_program(name: str) -> str | None:
    """On PATH. Unlike `shutil.which`, never in the current folder, which a pull request fills."""
    for folder in filter(os.path.isabs, os.get_exec_path()):
        path = os.path.join(folder, f"{name}.exe" if os.name == "nt" else name)
        if os.path.isfile(path) and os.access(path, os.X_OK):
            return path
    return None
