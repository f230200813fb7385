from tests.support.loading import judge
from tests.support.trees import (
    app,
    edited,
    thing,
)


def external(**spec):
    return thing("external-secrets.io/v1", "ExternalSecret", "login", spec=spec)


def generator(name="login", **spec):
    drawn = [{"sourceRef": {"generatorRef": {"kind": "Password", "name": "one"}}}]
    return edited(external(dataFrom=drawn, **spec), "metadata.name", name)


def test_a_generated_password_is_drawn_anew_unless_it_never_refreshes():
    def relabelled(body):
        return judge(app(body), app(edited(body, "metadata.labels.a", "b"))).alarms

    assert relabelled(generator(refreshPolicy="OnChange")) == {"secret-regenerated login"}
    assert relabelled(generator(refreshPolicy="CreatedOnce")) == set()
    once = {"refreshInterval": "0"}
    renamed = judge(app(generator(**once)), app(generator("other", **once)))
    assert renamed.alarms == {"data-loss login", "secret-regenerated login"}


def test_a_sealed_secret_may_be_renamed_only_within_its_scope():
    def sealed(name, notes=None, text="QWc="):
        spec = {"encryptedData": {"a": text}}
        return app(thing("bitnami.com/v1alpha1", "SealedSecret", name, notes, spec=spec))

    wide = {"sealedsecrets.bitnami.com/namespace-wide": "true"}
    assert judge(sealed("a"), sealed("b")).errors == {"sealed-elsewhere b"}
    assert judge(sealed("a"), sealed("a", wide)).errors == {"sealed-elsewhere a"}
    assert judge(sealed("a", wide), sealed("b", wide)).alarms == set()
    assert judge(sealed("a"), sealed("b", text="QWg=")).alarms == set()
