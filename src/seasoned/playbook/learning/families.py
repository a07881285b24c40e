"""A history that mixes families of models gets a plan for each."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse.csgraph import connected_components

from seasoned.errors import InputError
from seasoned.playbook.learning.history import Instance
from seasoned.playbook.learning.workshop import Workshop, logger
from seasoned.playbook.likeness import Likeness
from seasoned.playbook.playbook import Playbook

FEWEST = 4  # Models that make a family. Fewer are odd ones, such as somebody's tests.


def families_of(sample: list[Instance]) -> list[list[Instance]]:
    """Models are of one family if a chain of like models joins them. The largest family comes first."""
    own = [Likeness.of([instance.problem]) for instance in sample]
    _, labels = connected_components(np.array([[one.covers(other) for other in own] for one in own]), directed=False)
    found = [[sample[place] for place in np.flatnonzero(labels == label)] for label in dict.fromkeys(labels)]
    return sorted((family for family in found if len(family) >= FEWEST), key=len, reverse=True)


def split(sample: list[Instance], workshop: Workshop) -> list[list[Instance]]:
    """The families, or the whole sample if it has fewer than two."""
    if len(families := families_of(sample)) < 2:
        return [sample]
    if odd := [one for one in sample if not any(one in family for family in families)]:
        workshop.report(f"Too few models are like {odd[0].problem.name} to learn from. They get the default solver.")
    return families


def learn_each(
    families: Sequence[list[Instance]], learn: Callable[[list[Instance], Workshop], Playbook], whole: Workshop
) -> list[Playbook]:
    """Each family gets an equal share of the time that is left."""
    if len(families) == 1:
        return [learn(families[0], whole)]
    runner, journal, playbooks, end = whole.runner, whole.runner.journal, [], time.monotonic() + whole.left
    for number, family in enumerate(families):
        logger.info("Family %d of %d: models like %s", number + 1, len(families), family[0].problem.name)
        runner.journal, now = journal.section(f"family {number}"), time.monotonic()
        workshop = Workshop(runner, max(end - now, 0) / (len(families) - number), now, len(families))
        workshop.resume()
        try:
            playbooks.append(learn(family, workshop))
        except InputError as error:
            if runner.journal.full or (number == len(families) - 1 and not playbooks):
                raise
            whole.report(f"Skipped the models like {family[0].problem.name}. {error}")
        journal["spent"] = whole.spent
    evidence = playbooks[0].evidence
    if whole.notes:
        playbooks[0] = replace(playbooks[0], evidence=replace(evidence, notes=[*whole.notes, *evidence.notes]))
    return playbooks
