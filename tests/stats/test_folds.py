import numpy as np
import pandas as pd

from pertinfer.stats.folds import hidden_samples, label_matrix, stratified_folds


def test_samples_with_other_labels_are_negatives_and_controls_are_left_out():
    labels = pd.DataFrame({"sample": list("abcd"), "gene": ["A", "B", "none", "control"]})
    matrix = label_matrix(labels, ["A"], pd.Index(list("abcde")))
    assert matrix.loc["A"].to_dict() == {"a": 1, "b": 0, "c": 0}


def test_hiding_spares_only_a_genes_last_label():
    observed = pd.DataFrame([[1, 0, 0, 0, 0, 0, 0], [0, 1, 1, 1, 0, 0, 0]])
    hidden = [sample for *_, samples in hidden_samples(observed, 3, 2, 0) for sample in samples]
    assert sorted(hidden) == sorted([1, 2, 3, 4, 5, 6] * 2)


def test_folds_cover_each_sample_once_and_share_out_a_rare_label():
    rng = np.random.default_rng(0)
    targets = np.column_stack([np.arange(50) < 5, rng.random(50) < 0.5])
    folds = stratified_folds(targets, 5, rng)
    assert (np.sum(folds, axis=0) == 1).all()
    assert [targets[fold, 0].sum() for fold in folds] == [1] * 5


def test_a_unit_is_hidden_whole_whatever_the_order():
    observed = pd.DataFrame([np.arange(30) % 3 == 0]).rename(columns="s{}".format)
    units = pd.Series(np.arange(30) // 3, observed.columns)
    splits = [
        [set(hidden) for *_, hidden in hidden_samples(given, 5, 1, 0, units)]
        for given in (observed, observed.iloc[:, ::-1])
    ]
    assert splits[0] == splits[1]
    assert [units[list(hidden)].value_counts().tolist() for hidden in splits[0]] == [[3, 3]] * 5
