import pytest

from tests.support.estates import pod


@pytest.fixture
def pod_of(estate):
    def rendered(fields, more=""):
        estate.project("app", f"{more}\nworkloads: {{w: {{image: i, {fields}}}}}")
        return pod(estate.objects()["Deployment/app/w"])

    return rendered
