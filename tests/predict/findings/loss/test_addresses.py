from tests.support.loading import judge
from tests.support.trees import (
    app,
    thing,
)


def test_a_load_balancer_loses_its_address_unless_it_asks_for_it():
    def balancer(name, **spec):
        return app(thing("v1", "Service", name, spec={"type": "LoadBalancer"} | spec))

    pinned = {"loadBalancerIP": "192.0.2.1"}
    assert judge(balancer("a"), balancer("b")).alarms == {"address-lost a"}
    assert judge(balancer("a", **pinned), balancer("b", **pinned)).alarms == set()
    assert judge(balancer("a"), app()).alarms == set()
