"""Breiman's random forest: unpruned classification trees, each grown on a bootstrap sample.

Every split is the best by Gini impurity among ⌊√genes⌋ genes that are drawn at random. The trees
are scikit-learn's. With the extra `intel`, a large forest is grown by oneDAL, which is quicker.
"""

import logging
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pertinfer.baselines.training import Matrix

# Up to this many values, copying the drawn samples is quicker than having their weights checked.
_FEW_VALUES = 10_000
# From this many training values on, oneDAL repays the second that it takes to load.
_MANY_VALUES = 500_000


def grow(
    features: Matrix, rows: NDArray[np.intp], classes: NDArray, count: int, seed: int
) -> Iterator[tuple[NDArray[np.intp], NDArray[np.intp]]]:
    """For each of `count` unpruned trees, every sample's leaf and the class of each node."""
    from sklearn import config_context
    from sklearn.tree import DecisionTreeRegressor

    everyone = np.ascontiguousarray(features, dtype=np.float32)
    train, samples = np.asfortranarray(everyone[rows]), len(rows)
    # The squared error of class indicators is the Gini impurity. Of two, one says it all.
    indicators = np.eye(int(classes.max()) + 1)[classes.astype(int)]
    is_binary = indicators.shape[1] == 2
    answers = indicators[:, 1] if is_binary else indicators
    state = np.random.RandomState(np.random.MT19937(seed))
    tree = DecisionTreeRegressor(max_features="sqrt", random_state=state)
    # RandomForestClassifier copies and checks its settings for every tree. It takes 7.7 times as
    # long as this loop at 50 samples by 55 genes, twice at 270 by 165, and 1.3 times at 900 by 550.
    for drawn in state.randint(samples, size=(count, samples)):
        with config_context(skip_parameter_validation=True):
            if train.size <= _FEW_VALUES:
                tree.fit(train[drawn], answers[drawn], check_input=False)
            else:
                tree.fit(train, answers, np.bincount(drawn, minlength=samples), check_input=False)
        shares = tree.tree_.value[:, :, 0]
        verdicts = (shares[:, 0] > 0.5).astype(np.intp) if is_binary else shares.argmax(axis=1)
        yield tree.apply(everyone, check_input=False), verdicts


def vote_shares(
    features: Matrix, rows: NDArray[np.intp], classes: NDArray, count: int, seed: int
) -> Matrix:
    """Samples by classes: the share of the trees that vote for each."""
    if len(rows) * features.shape[1] >= _MANY_VALUES and (binned := _binned_forest()):
        state = np.random.RandomState(np.random.MT19937(seed))
        return _shares_of(binned(count, random_state=state, n_jobs=1), features, rows, classes)
    votes = np.zeros((len(features), int(classes.max()) + 1))
    samples = np.arange(len(features))
    for leaves, verdicts in grow(features, rows, classes, count, seed):
        votes[samples, verdicts[leaves]] += 1
    return votes / count


@cache
def _binned_forest() -> Any:
    """oneDAL's forest, which puts each gene's values in at most 256 bins, or None without it."""
    try:
        from sklearnex.ensemble import RandomForestClassifier
    except Exception as error:  # it imports scikit-learn's internals, so it can fail in any way
        logging.getLogger(__name__).info("Large forests are grown by scikit-learn: %r", error)
        return None
    return RandomForestClassifier


def _shares_of(forest: Any, features: Matrix, rows: NDArray[np.intp], classes: NDArray) -> Matrix:
    everyone = np.ascontiguousarray(features, dtype=np.float32)
    forest.fit(everyone[rows], classes.astype(int))
    shares = np.zeros((len(features), int(classes.max()) + 1))
    shares[:, forest.classes_] = forest.predict_proba(everyone)
    return shares
