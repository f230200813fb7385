"""What Flux and the API server do with a new revision. It reads no file and runs no program.

`plan` indexes a transition, and each controller's file is one reconcile. `orders` and `races` play
reconciles in the orders that matter. `result` answers what became of each object, and `what_if`
plays the same simulation on a changed input.
"""
