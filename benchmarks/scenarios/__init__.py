"""Synthetic populations for the simulation. `families.py` says how each is run and shown."""

from scenarios import answers, classifiers, indeterminate, large, lists

FAMILIES = {
    "lists": lists.FILLED,
    "sparse lists": lists.SPARSE,
    "one diagnosis": classifiers.FILLED,
    "sparse diagnosis": classifiers.SPARSE,
    "large lists": large.LISTS,
    "large diagnosis": large.CLASSIFIERS,
    "journal": classifiers.JOURNAL,
    "indeterminate results": indeterminate.SCENARIOS,
    "costs": answers.COSTS,
    "confidences": answers.CONFIDENCES,
}
