"""ConfigMaps whose names carry a hash of their content."""

import base64

from tests.support.estates import pod


def test_a_configs_name_follows_its_content_and_its_users_follow_the_name(estate):
    def name():
        objects = estate.objects()
        reference = pod(objects["Deployment/notes/web"])["containers"][0]["envFrom"][0]
        assert f"ConfigMap/notes/{reference['configMapRef']['name']}" in objects
        return reference["configMapRef"]["name"]

    spec = "projects/notes/project.yaml"
    estate.copy("starter")
    first = name()
    estate.edit(spec, 'LOG_LEVEL: info, SIGNUPS: "off"', "SIGNUPS: off, LOG_LEVEL: info")
    assert name() == first
    estate.edit(spec, "info", "debug")
    assert name() != first


def test_config_files_are_text_binary_or_templates(estate):
    estate.project("app", "configs: {c: {files: [a.yaml, b.png, c.j2, d.j2=c.j2]}}")
    files = {"a.yaml": b"{{ x }}\r\n", "b.png": b"\x89\r\n\0", "c.j2": b"{{ namespace }}"}
    estate.write({f"projects/app/{name}": data for name, data in files.items()})
    [config] = (body for body in estate.objects().values() if body["kind"] == "ConfigMap")
    assert config["data"] == {"a.yaml": "{{ x }}\n", "c": "app", "d.j2": "{{ namespace }}"}
    assert base64.b64decode(config["binaryData"]["b.png"]) == files["b.png"]
    estate.write({"projects/app/a.yaml": "<<<<<<< ours\n1\n=======\n2\n>>>>>>> theirs\n"})
    assert "a.yaml:1:1: a merge-conflict marker" in estate.errors()
