"""What the labels say: the classes to tell apart, and the samples that they are learned from."""

from collections import Counter
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack

from pertinfer.data.cohort import CONTROL, LEAST_CONTROLS, SMALLEST_GROUP
from pertinfer.data.labels import NOT_GENES
from pertinfer.data.types import Assay
from pertinfer.errors import InputError
from pertinfer.nempi.inputs import Problem

MAX_UNMODELLED_CLASSES = 100  # further targets that are no P-genes share one class
# With more cells than this in rare combinations, a screen's P-genes are taken one by one.
MAX_RARE_SHARE = 0.1

# Labels are of positives only if under this share of them says that nothing was found, and a screen
# has too few controls. The unlabelled samples then join in as a mixture.
MIN_CLEAN_SHARE = 0.2

Guides = tuple[str, ...]


class Design(NamedTuple):
    """Classes are either exclusive (a cell has one set of guides) or the P-genes themselves."""

    exclusive: bool
    # Classes by P-genes: which P-genes are perturbed in each class.
    members: NDArray[np.float64]
    # Per class: it has a perturbation, though perhaps of no P-gene.
    perturbed: NDArray[np.bool_]
    # The samples that are learned from, and their membership of each class, within [0, 1].
    training: NDArray[np.intp]
    targets: csr_array
    # Per training sample: it is unlabelled, and stands as unperturbed though it may not be.
    pooled: NDArray[np.bool_]
    # Per sample: it has a label of any kind.
    labelled: NDArray[np.bool_]
    # Shaped like the targets: those that are not known. They hold their class's mean.
    unknown: NDArray[np.bool_] | None = None

    def part(self, kept: NDArray[np.bool_]) -> "Design":
        """With some of its training samples."""
        unknown = None if self.unknown is None else self.unknown[kept]
        return self._replace(
            training=self.training[kept],
            targets=with_means(self.targets[kept], unknown),
            pooled=self.pooled[kept],
            unknown=unknown,
        )


def with_means(targets: csr_array, unknown: NDArray[np.bool_] | None) -> csr_array:
    """Samples by classes. An unknown target becomes its class's mean, which pulls no slope."""
    if unknown is None:
        return targets
    known = targets.multiply(~unknown)
    means = known.sum(axis=0) / np.maximum((~unknown).sum(axis=0), 1)
    return csr_array(known + csr_array(unknown).multiply(means))


def make_design(
    problem: Problem,
    assay: Assay,
    units: NDArray[np.intp],
    whole_maf: bool,
    experiment: bool = False,
) -> Design:
    """Choose the classes. A labelled sample speaks against the P-genes that it does not name.

    whole_maf: a tumour without a label was not sequenced, so it says nothing of wild types.
    experiment: the controls of these bulk samples are their wild types.
    """
    guides = _guides_per_sample(problem)
    labelled, named = np.zeros((2, len(problem.samples)), dtype=bool)
    labelled[list(guides)] = True
    named[[sample for sample, found in guides.items() if set(found) - set(NOT_GENES)]] = True
    weights = problem.memberships
    # Normal tissue is no wild-type tumour, so it is the last resort for a contrast.
    assayed = labelled & ~problem.is_control if assay == "bulk" and not experiment else labelled
    needed = MIN_CLEAN_SHARE * assayed.sum()
    needed = needed if assay == "bulk" else min(needed, LEAST_CONTROLS)
    pool = ~labelled & ((assayed & ~named).sum() < needed and not whole_maf)
    pool &= pool.sum() >= SMALLEST_GROUP
    if assay == "single-cell":
        if pool.any():
            clean = np.flatnonzero(~named).tolist()
            guides = dict(sorted((guides | dict.fromkeys(clean, (CONTROL,))).items()))
        if design := _screen(guides, problem.p_genes, weights, labelled):
            return design
    for chosen in (assayed | pool, assayed | ~labelled, np.ones_like(labelled)):
        if ((weights[chosen] > 0).sum(axis=0) < chosen.sum()).all():
            training = np.flatnonzero(chosen)
            if assay == "bulk":
                marks = weights[training].toarray() > 0
                training = training[_first_of_kind(units[training], marks)]
            members, targets = np.eye(weights.shape[1]), weights[training]
            if pool.any() and (others := (named & (weights.sum(axis=1) == 0))[training]).any():
                members = np.vstack([members, np.zeros(len(members))])
                targets = hstack([targets, csr_array(others[:, None])], "csr")
            perturbed = np.ones(len(members), dtype=bool)
            unknown = None
            if problem.unknown is not None:
                unknown = problem.unknown.T[training] @ members.T > 0
            targets = with_means(targets, unknown)
            return Design(
                False, members, perturbed, training, targets, pool[training], labelled, unknown
            )
    everywhere = problem.p_genes[(weights > 0).sum(axis=0) == len(labelled)][0]
    raise InputError(
        f"labels: every sample is labelled with {everywhere!r}, so there is nothing to compare "
        "with. Add controls or samples without it, or leave it out of the genes."
    )


def _first_of_kind(units: NDArray[np.intp], labels: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """A patient's samples that have the same labels count once."""
    return ~pd.DataFrame(np.column_stack([units, labels])).duplicated().to_numpy()


def _guides_per_sample(problem: Problem) -> dict[int, Guides]:
    assert problem.labels is not None
    found: dict[int, set[str]] = {}
    for column, gene in zip(
        problem.labels.samples.tolist(), problem.labels.genes.tolist(), strict=True
    ):
        found.setdefault(column, set()).add(gene)
    return {column: tuple(sorted(found[column])) for column in sorted(found)}


def _screen(
    guides: dict[int, Guides], p_genes: pd.Index, weights: csr_array, labelled: NDArray[np.bool_]
) -> Design | None:
    """A class per recurring set of guides, or None if such classes do not describe the screen."""
    training = np.array(list(guides))
    modelled = set(p_genes)
    recurring = _recurring(Counter(guides.values()), modelled)
    of_cells: list[list[Guides]] = [
        [found] if found in recurring else _parts(found, modelled) for found in guides.values()
    ]
    classes = sorted({found for cell in of_cells for found in cell})
    members = np.array([p_genes.isin(found) for found in classes], dtype=float)
    rare = sum(len(cell) > 1 for cell in of_cells)
    strength = weights[training].max(axis=1).toarray()
    if rare > MAX_RARE_SHARE * np.count_nonzero(strength) or members.all(axis=0).any():
        return None
    place = {found: number for number, found in enumerate(classes)}
    sizes = np.array([len(cell) for cell in of_cells])
    columns = [place[found] for cell in of_cells for found in cell]
    targets = csr_array(((1 / sizes).repeat(sizes), columns, np.append(0, sizes.cumsum())))
    # What a weight below one withholds is spread over the classes by their frequency.
    doubt = np.where(strength > 0, 1 - strength, 0)[:, None]
    spread = csr_array(doubt) @ csr_array(targets.mean(axis=0)[None])
    targets = csr_array(targets.multiply(1 - doubt) + spread)
    perturbed = np.array([found != (CONTROL,) for found in classes])
    return Design(True, members, perturbed, training, targets, ~labelled[training], labelled)


def _parts(rare: Guides, modelled: set[str]) -> list[Guides]:
    """A rare set counts towards each of its P-genes, or else towards the pooled class ()."""
    singles: list[Guides] = [(gene,) for gene in rare if gene in modelled]
    return singles or [()]


def _recurring(sizes: Counter[Guides], modelled: set[str]) -> set[Guides]:
    common = sorted((-size, found) for found, size in sizes.items() if size >= SMALLEST_GROUP)
    unmodelled = [found for _, found in common if modelled.isdisjoint(found)]
    return {found for _, found in common} - set(unmodelled[MAX_UNMODELLED_CLASSES:]) | {(CONTROL,)}
