"""Generate an estate of any size: python -m bench.estate DIR N"""

import sys
from pathlib import Path

_PROJECT = """\
apiVersion: render/v1
kind: Project
name: {name}
owner: team-{team}
dependsOn: [{after}]
claims:
  uploads: {{size: {size}Gi, durability: recoverable}}
  cache: {{size: 2Gi, durability: reconstructible}}
configs:
  settings:
    values: {{LOG_LEVEL: info, SITE: {name}}}
secrets:
  login: {{filled: true}}
  tls: {{type: kubernetes.io/tls, copy: {{}}}}
workloads:
  web:
    image: registry.example.com/{name}:1.0.0
    ports: {{http: 8080}}
    envFrom: [{{config: settings}}]
    env:
      PASSWORD: {{secret: login, key: password}}
    mounts:
      /srv/uploads: {{claim: uploads}}
      /srv/cache: {{claim: cache}}
    resources: {{cpu: 100m, memory: 256Mi}}
    health: {{port: http, path: /healthz}}
  api:
    image: registry.example.com/{name}-api:1.0.0
    ports: {{http: 9000}}
    replicas: 2
  digest:
    image: registry.example.com/{name}:1.0.0
    args: [send-digest]
    schedule: "0 7 * * 1"
routes:
  web: {{host: {name}.example.com, to: "web:http", tls: tls}}
"""
_PLATFORM = "apiVersion: render/v1\nkind: Platform\nsecrets: {defaultSource: certificates}\n"


def project_name(number):
    return f"app-{number:05}"


def project_values(number):
    """Nine in ten depend on the tenth."""
    after = project_name(number - number % 10) if number % 10 else ""
    return {"name": project_name(number), "team": number % 7, "after": after, "size": 10 + number}


def write_estate(root, count):
    """`count` Projects of 16 objects each."""
    root.mkdir(parents=True)
    (root / "platform.yaml").write_text(_PLATFORM)
    for number in range(count):
        folder = root / "projects" / project_name(number)
        folder.mkdir(parents=True)
        (folder / "project.yaml").write_text(_PROJECT.format(**project_values(number)))


if __name__ == "__main__":
    write_estate(Path(sys.argv[1]), int(sys.argv[2]))
