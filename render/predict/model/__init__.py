"""What Flux and the API server do with a new revision.

`plan` indexes a transition, each controller's file is one reconcile, `orders` plays reconciles in
the orders that matter, and `result` answers what became of each object.
"""
