# The mutants that survive and change no verdict, by file and then by reason.

render/manifests/rules.py:
  It saves a copy. An object that gains no annotation is written the same:
    - "stamp, always False: not (rule.marks or item.durability)"

render/predict/report/masking/needles.py:
  It only shortens the search:
    - "spans, only its left side: len(text) - self._width"
    - "spans, always True: self._texts"
    - "base64_runs, always True: self._texts"
  At the start of a text the slice has fewer than two characters, so nothing runs on:
    - "words, always True: at"

render/predict/report/masking/objects.py:
  It saves a search that finds nothing:
    - "_text, always True: 'ENC[' in text"
  It saves parsing a text that names no Secret. Parsing it could only hide more:
    - "_text, always True: 'stringData' in text or 'Secret' in text"

render/predict/report/masking/values.py:
  A telling value is found anywhere, so a narrower search for it adds nothing:
    - "__init__, only its left side: held - telling"
    - "__init__, only its left side: substituted - telling"
  It saves numbering the objects when none is masked:
    - "mask_id, always True: masked != id"

render/flux/helm_release.py:
  Both sides have the same length:
    - "retargeting, not True: strict=True"

render/flux/status.py:
  Both sides have the same length:
    - "as_installed, not True: strict=True"
    - "as_installed, not True: strict=True (number 2)"

render/predict/model/cascade.py:
  A cache:
    - "containers, always True: key not in self._containers"
  A container that neither side has is never deleted:
    - "_find, always True: owner in self._copies"

render/predict/model/dry_runs.py:
  A cache:
    - "refusal, always True: (live, desired) not in self._answers"
    - "_server, always True: remote not in self._servers"
  The next condition, or the API server, passes over the same objects:
    - "_early, always False: not definition"
    - "_configuration, always True: key.id.group_kind in CONFIGURING_KINDS"
  Force needs a live object, and there is none before its CRD:
    - "_early, not False: invalid=False"

render/predict/model/helm_controller.py:
  Helm never forces:
    - "(module), not False: invalid=False"
  It keeps out of a race an object that cannot get in the release's way:
    - "obstacles, always True: revision.storage_namespace.id.name != applier.id.namespace"
    - "obstacles, always False: adopts"
  For the type checker. No object is named None:
    - "_refusals, always True: refusal.missing"

render/predict/model/orders.py:
  It saves passes in which nobody steps:
    - "settle, always False: not simulation.next_steps(state)"
  The budget is a round figure, so one more step is as good:
    - "endings, off by one: budget > 0"

render/predict/model/plan.py:
  A cache, or a shorter way to the same value:
    - "_spec_of, always False: built.copy is copy"
    - "updated, always False: live is desired"
    - "updated, always True: (by, live, desired) not in self._merged"
    - "updated, always True: not self.attempts_of(key, merged)"
    - "_mended, always True: not name.namespace"
    - "_mended, always False: not lacking"
  Without a build it applies nothing, and its finalizer asks the loss whether that is stale:
    - "_attempts, not True: stale=True"

render/predict/model/play.py:
  It saves a second play where nobody has met a deleted Namespace or CRD:
    - "__init__, always True: self._is_stopped_by_a_deletion()"

render/predict/model/races.py:
  It saves doing again what is done already:
    - "risks, only its left side: holders - self._deletable"
    - "_part, only its left side: next_objects - scope"
    - "_risks_of, always True: part not in self._played"
  It saves a search that finds nothing:
    - "_threatened, always True: one.stale"
    - "_find_handlers, off by one: len(owners) > 2"
    - "_find_handlers, always True: len(owners) > 2"
    - "_find_obstacles, always True: self._deletable"
  It keeps out of a race the dependencies of an attempt that applies nothing:
    - "_unreliable_dependencies, always False: attempt.objects is None"
  No loss is certain in a race that was not played to its end:
    - "_conceivable_losses, not False: sure=False"
    - "_conceivable_by, not False: sure=False"
    - "_conceivable_by, not False: sure=False (number 2)"
    - "_conceivable_by, not False: sure=False (number 3)"

render/predict/model/result.py:
  For the type checker. No object is named None, and a configured one has both sides:
    - "_builds_otherwise, always True: after.spec.source"
    - "_applier_of, always True: owner"
    - "edits, always True: changed.before"
    - "edits, always True: changed.after"

render/predict/model/simulation.py:
  A cache:
    - "attempt, always True: found not in self._resumed"
    - "objects, always True: attempt not in self._objects"
  It saves starts that are the same as another:
    - "starts, off by one: len(writers[key]) > 1"
    - "starts, always True: len(writers[key]) > 1"

render/predict/model/stakes.py:
  It saves a lookup where nothing retains the data:
    - "retainer, always True: found"

render/predict/model/stateful_sets.py:
  For the type checker. Each claim is one of the base, and no set is named None:
    - "scaled_away, always True: copy"
    - "_autoscalers, always True: (target := scaled_set(body))"

render/predict/model/store.py:
  It saves a search that finds nothing:
    - "dry_run, always True: state.lost"
    - "persist, always True: old is not new.copy"
  Force needs a live object, and there is none:
    - "dry_run, not False: invalid=False"

render/predict/model/what_if.py:
  It saves a play that loses nothing more:
    - "unblocked, always True: is_release(applier.id)"
    - "unblocked, always False: not (resumed or accepted)"
    - "unhealthy, always True: releases"
    - "removed, always True: not is_release(path[-1].id)"
