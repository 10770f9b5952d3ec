"""Hide the labels of some samples, so that methods can be scored on recovering them."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pertinfer.data.cohort import CONTROL

FOLDS = 5  # of a cross-validation inside a method, which tunes or calibrates it


def label_matrix(labels: pd.DataFrame, genes: list[str], samples: pd.Index) -> pd.DataFrame:
    """P-genes by those of `samples` that have any label and are no controls: 0 or 1."""
    if "weight" in labels:
        labels = labels[pd.to_numeric(labels["weight"]) > 0]
    controls = labels["sample"][labels["gene"] == CONTROL]
    listed = samples[samples.isin(labels["sample"]) & ~samples.isin(controls)]
    marks = [listed.isin(labels["sample"][labels["gene"] == gene]) for gene in genes]
    return pd.DataFrame(np.array(marks, dtype=int), pd.Index(genes, name="gene"), listed)


def fold_numbers(
    targets: NDArray[np.bool_],
    units: NDArray[np.intp],
    count: int,
    rng: np.random.Generator | None = None,
) -> NDArray[np.intp]:
    """Give each row a fold. Whole units are sorted by label, rarest first, and assigned in turn.

    Units with the same labels come in random order or, without `rng`, in the given one.
    """
    units = pd.factorize(units)[0]
    of_unit = np.zeros((units.max() + 1, targets.shape[1]), dtype=bool)
    rows, columns = np.nonzero(targets)
    of_unit[units[rows], columns] = True
    rarest_last = np.argsort(-of_unit.sum(axis=0), kind="stable")
    order = np.lexsort(
        (rng.random(len(of_unit)) if rng else np.arange(len(of_unit)), *of_unit.T[rarest_last])
    )
    return (np.argsort(order) % count)[units]


def stratified_folds(
    targets: NDArray[np.bool_], count: int, rng: np.random.Generator
) -> list[NDArray[np.bool_]]:
    """Split the rows into folds with like shares of each label, and give a mask for each."""
    fold = fold_numbers(targets, np.arange(len(targets)), count, rng)
    return [fold == number for number in range(min(count, len(targets)))]


def hidden_samples(
    observed: pd.DataFrame, folds: int, repeats: int, seed: int, units: pd.Series | None = None
) -> Iterator[tuple[int, int, pd.Index]]:
    """Repeat, fold and the samples to hide, stratified by `observed` (P-genes by samples).

    Samples with one code in `units` are hidden together, and the samples' order has no say.
    A P-gene's last visible unit is never hidden, since no method could learn it then.
    """
    observed = observed.sort_index(axis=1, key=lambda names: names.map(str))
    targets = observed.to_numpy(dtype=bool).T
    codes = np.arange(len(targets)) if units is None else units[observed.columns].to_numpy()
    for repeat, rng in enumerate(np.random.default_rng(seed).spawn(repeats), 1):
        numbers = fold_numbers(targets, codes, folds, rng)
        for fold in np.unique(numbers).tolist():
            hidden = numbers == fold
            for positive in targets.T:
                if not (positive & ~hidden).any():
                    hidden &= ~np.isin(codes, codes[positive][:1])
            yield repeat, fold + 1, observed.columns[hidden]


def random_ranks(samples: pd.Index, seed: int) -> NDArray[np.intp]:
    """Each sample's place in a random order, which follows the names and not their order."""
    by_name = np.argsort(np.argsort(samples.to_numpy(str), kind="stable"))
    return np.random.default_rng(seed).permutation(len(samples))[by_name]
