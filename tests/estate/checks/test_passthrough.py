"""Parts of a spec that are written in Kubernetes' own form, held to Kubernetes' own schemas."""


def test_a_misspelt_key_is_reported_at_its_line_in_a_later_stages_override_too(estate):
    estate.platform("environments: {dev: {namespaceSuffix: -dev}, live: {promoteFrom: dev}}")
    estate.project(
        "app",
        """\
        workloads: {w: {image: i}}
        environments:
          live:
            workloads:
              w:
                pod:
                  tolerations:
                    - {key: a}
                    - {efect: b}""",
    )
    assert estate.errors() == (
        "projects/app/project.yaml:12:16: unknown field 'efect' in workloads.w.pod.tolerations[1] "
        "[unknown-field]\n  fix: did you mean 'effect'?\n"
    )
