"""What Flux and the API server do with a new revision.

`plan` indexes a transition, `controller` is one reconcile, `orders` plays reconciles in the
orders that matter, and `outcome` says what became of each object.
"""
