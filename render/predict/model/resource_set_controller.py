"""flux-operator's ResourceSet controller.

It applies and prunes with the same github.com/fluxcd/pkg/ssa as kustomize-controller, so it takes
the same steps. What differs is what the marks and the spec decide, in flux/resource_set.py.
"""

from render.kube.kinds import RESOURCE_SET
from render.predict.build.resource_sets.builder import ResourceSetBuilder
from render.predict.model.kustomize_controller import finalize, reconcile
from render.predict.model.simulation import Reconciler

RECONCILER = Reconciler(RESOURCE_SET, ResourceSetBuilder, reconcile, finalize)
