"""A Helm chart that writes the same objects as the generated estate."""

import json
import re

from bench.estate import project_name, project_values

_MODEL = 1  # a Project that has a dependency


def write_chart(chart, estate, count):
    """Each file of one rendered Project becomes a template that ranges over all Projects.

    The ConfigMaps' hashes are given as values, so helm is spared computing them.
    """
    (chart / "templates").mkdir(parents=True)
    (chart / "Chart.yaml").write_text("apiVersion: v2\nname: estate\nversion: 1.0.0\n")
    projects = [project_values(n) | {"config": _config_name(estate, n)} for n in range(count)]
    (chart / "values.yaml").write_text(json.dumps({"projects": projects}))
    model = projects[_MODEL]
    files = [*(estate / "rendered/projects/default" / model["name"]).iterdir()]
    files.append(estate / f"rendered/clusters/main/default-{model['name']}.yaml")
    replacements = {
        f"  dependsOn:\n    - name: default-{model['after']}\n": (
            "{{- if .after }}\n  dependsOn:\n    - name: default-{{ .after }}\n{{- end }}\n"
        ),
        model["name"]: "{{ .name }}",
        model["config"]: "{{ .config }}",
        f"team-{model['team']}": "team-{{ .team }}",
        f"{model['size']}Gi": "{{ .size }}Gi",
    }
    for file in files:
        if file.name != "kustomization.yaml":
            text = file.read_text().partition("\n")[2]
            for literal, action in replacements.items():
                text = text.replace(literal, action)
            template = "{{- range .Values.projects }}\n---\n" + text + "{{- end }}\n"
            (chart / "templates" / file.name).write_text(template)


def _config_name(estate, number):
    file = estate / "rendered/projects/default" / project_name(number) / "configs.yaml"
    return re.search(r"settings-\w+", file.read_text())[0]
