"""Are a screen's discoveries true? Effects planted in real cells, beside SCEPTRE and a plain test.

python -m benchmarks.discoveries DATA [--peers PYTHON] [--parts false_share ...]

DATA holds the folder `perturbseq`; see `python_peers` for the peers. Development used Papalexi with
seeds below 1,000, and never Gasperini.
"""

import argparse
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy.special import gammainc
from scipy.stats import false_discovery_control

from benchmarks import python_peers
from benchmarks.dealt_screens import DESIGNS, SCREENS, Design, deal, unperturbed, with_pairs
from benchmarks.parts import print_parts
from benchmarks.screen import INTERFERON, load
from pertinfer import screen
from pertinfer.nempi.ranking import average_precision
from pertinfer.screen.doubles import DEPARTURES

LEVEL = 0.1
ESTIMATES = "log2_fold_change", "p_value", "q_value", "shrunk_log2_fold_change", "false_sign_rate"
Rows = Iterator[dict[str, object]]


def matrix(result: screen.Result, column: str, like: pd.DataFrame) -> np.ndarray:
    table = result.effects.astype({"gene": str, "e_gene": str})
    return table.pivot(index="gene", columns="e_gene", values=column).reindex_like(like).to_numpy()


def analysed(data: AnnData, seed: int) -> screen.Result:
    has_controls = (data.obs["perturbation"] == "control").any()
    return screen.fit(data, seed=seed, controls=() if has_controls else "none")


def as_arrays(data: AnnData, targets: pd.Index) -> dict[str, np.ndarray]:
    counts = data.X.toarray().astype(float)
    return {
        "counts": counts,
        "depths": np.asarray(data.obs.get("total_umis", counts.sum(axis=1) + 1), float),
        "batches": pd.factorize(data.obs["batch"])[0],
        "targets": targets.get_indexer(data.obs["perturbation"]),
    }


def plain_test(
    counts: np.ndarray, depths: np.ndarray, batches: np.ndarray, targets: np.ndarray
) -> np.ndarray:
    """The p-values of a negative binomial score test with three permutation moments."""
    rates = pd.DataFrame(counts).groupby(batches).sum().to_numpy()
    means = (rates / np.bincount(batches, depths)[:, None])[batches] * depths[:, None]
    excess = (np.square(counts - means) - counts).sum(axis=0) / (np.square(means).sum(axis=0) + 1)
    scores, p_values = (counts - means) / (1 + excess.clip(0) * means), []
    for target in range(targets.max() + 1):
        is_used = (targets == target) | (targets < 0) | (targets.min() == 0)
        pooled = scores[is_used] - scores[is_used].mean(axis=0)
        share = (targets[is_used] == target).mean()
        spread = np.sqrt(share * (1 - share) * np.square(pooled).sum(axis=0)) + 1e-12
        skew = (
            share
            * (1 - share)
            * (1 - 2 * share)
            * (np.square(pooled) * pooled).sum(axis=0)
            / spread**3
        )
        z = pooled[targets[is_used] == target].sum(axis=0) / spread
        shape = 4 / np.maximum(skew**2, 1e-4)
        below = gammainc(shape, (shape + np.copysign(1, skew) * z * np.sqrt(shape)).clip(0))
        p_values.append(np.where(below > 0, 2 * np.minimum(below, 1 - below), np.nan))
    return np.array(p_values).clip(0, 1)


def whole_table(p_values: np.ndarray) -> np.ndarray:
    q_values, is_tested = np.ones(p_values.shape), ~np.isnan(p_values)
    q_values[is_tested] = false_discovery_control(p_values[is_tested])
    return q_values


def found_at(q_values: np.ndarray, is_true: np.ndarray, false_share: float) -> float:
    """The share of planted effects in the longest list of best rows that is no more false."""
    true = np.cumsum(is_true[np.argsort(q_values, kind="stable")])
    fits = true >= (1 - false_share) * np.arange(1, len(true) + 1)
    return true[fits].max(initial=0) / is_true.sum()


def false_share(options: argparse.Namespace) -> Rows:
    """Of all rows with q < 0.1, over the runs: the false share, and the planted share found."""
    for name in options.screens:
        for label in options.designs:
            pool = unperturbed(options.data, name)
            cases = [deal(pool, DESIGNS[label], seed) for seed in options.seeds]
            arrays = [as_arrays(data, truth.index) for data, truth in cases]
            analysed(cases[0][0], 0)  # loads the kernels
            start = time.process_time()
            results = [
                analysed(case[0], seed) for case, seed in zip(cases, options.seeds, strict=True)
            ]
            seconds = {"screen": (time.process_time() - start) / len(cases)}
            found = {
                "screen": [matrix(r, "q_value", c[1]) for r, c in zip(results, cases, strict=True)],
                "plain": [whole_table(plain_test(**one)) for one in arrays],
            }
            if options.peers:
                calls = [("sceptre", one) for one in arrays[: options.peer_runs]]
                runs = python_peers.run(options.peers, calls)
                found["sceptre"] = [whole_table(p_values) for p_values, _ in runs]
                seconds["sceptre"] = np.mean([spent for _, spent in runs])
            for method, tables in found.items():
                q_values, ours = (
                    np.nan_to_num(np.ravel(one[: len(tables)]), nan=1)
                    for one in (tables, found["screen"])
                )
                is_true = np.ravel([truth != 0 for _, truth in cases[: len(tables)]])
                idle = [
                    r.targets["has_effects"][~c[1].any(axis=1)]
                    for r, c in zip(results, cases, strict=True)
                ]
                yield {
                    "cells of": name,
                    "design": label,
                    "method": method,
                    "runs": len(tables),
                    "rows": (q_values < LEVEL).sum(),
                    "false": (~is_true[q_values < LEVEL]).mean(),
                    "found": (q_values[is_true] < LEVEL).mean(),
                    "found_at_10%_false": found_at(q_values, is_true, LEVEL),
                    "screen_at_10%_false": found_at(ours, is_true, LEVEL),
                    "idle_with_effects": pd.concat(idle).mean() if method == "screen" else np.nan,
                    "cpu_s": seconds.get(method, np.nan),
                }


def held_out(options: argparse.Namespace) -> Rows:
    """Papalexi's own effects from some cells of each target, judged by its other cells.

    A pair is true if those give it a p-value below 0.001. Own transcripts are left out.
    """
    whole = load(options.data)
    labels = whole.obs["perturbation"]
    whole = whole[labels.map(labels.value_counts()) >= 300]
    labels, rows = whole.obs["perturbation"], []
    like = pd.DataFrame(index=sorted(set(labels) - {"control"}), columns=whole.var_names)
    is_other = like.index.to_numpy()[:, None] != like.columns.to_numpy()
    for seed in options.seeds:
        places = labels.sample(frac=1, random_state=seed).groupby(labels).cumcount()[labels.index]
        shares = places / np.where(labels == "control", 1200, 100)
        judge = screen.fit(whole[shares >= 1].copy(), seed=seed)
        truth, p_values = (matrix(judge, name, like) for name in ("log2_fold_change", "p_value"))
        for cells in (100, 50):
            is_kept = np.where(labels == "control", shares < 1, places < cells)
            result = screen.fit(whole[is_kept].copy(), seed=seed)
            raw, p, q, shrunk, rate = (matrix(result, name, like) for name in ESTIMATES)
            is_lone = ~like.index.isin(INTERFERON)[:, None]
            for which, chosen in (("all", is_other), ("no look-alike", is_other & is_lone)):
                used = chosen & ~np.isnan(p + p_values)
                is_true = p_values[used] < 0.001
                scores = {
                    "size": np.abs(raw),
                    "p": -p,
                    "shrunk_size": np.abs(shrunk),
                    "rate": -rate,
                }
                is_signed = used & (rate < 0.05)
                rows.append(
                    {
                        "cells": cells,
                        "targets": which,
                        "error": np.square(shrunk - truth)[used].sum()
                        / np.square(raw - truth)[used].sum(),
                        "zeros_error": np.square(truth)[used].sum()
                        / np.square(raw - truth)[used].sum(),
                        **{
                            f"ap_{key}": average_precision(is_true, s[used])
                            for key, s in scores.items()
                        },
                        "q<0.1": (q[used] < LEVEL).sum(),
                        "rate<0.05": is_signed.sum(),
                        "other_sign": (shrunk * truth < 0)[is_signed].sum(),
                    }
                )
    return pd.DataFrame(rows).groupby(["targets", "cells"]).mean().reset_index().to_dict("records")


def false_signs(options: argparse.Namespace) -> Rows:
    """Of the rows with a false sign rate below 0.1: its mean, and the share that is wrong."""
    designs = {name: DESIGNS[name] for name in options.designs}
    designs["look-alikes"] = Design(phenotypes=5)
    designs["look-alikes, few controls"] = Design(phenotypes=5, controls=100, control_guides=2)
    for name in options.screens:
        for label, design in designs.items():
            parts = []
            for seed in options.seeds:
                data, truth = deal(unperturbed(options.data, name), design, seed)
                result = analysed(data, seed)
                parts.append([truth, *(matrix(result, column, truth) for column in ESTIMATES)])
            truth, raw, p, q, shrunk, rate = np.nan_to_num(np.concatenate(parts, axis=1), nan=1)
            used = p < 1
            yield {
                "cells of": name,
                "design": label,
                "rows": (rate < LEVEL).sum(),
                "stated": rate[rate < LEVEL].mean(),
                "wrong": (shrunk * truth <= 0)[rate < LEVEL].mean(),
                "false_by_q": (truth == 0)[q < LEVEL].mean(),
                "error": np.square(shrunk - truth)[used].sum() / np.square(raw - truth)[used].sum(),
                "ap_p": average_precision(truth[used] != 0, -p[used]),
                "ap_rate": average_precision(truth[used] != 0, -rate[used]),
            }


def doubles(options: argparse.Namespace) -> Rows:
    """Six targets, with 40 droplets or cells for each of their 15 pairs."""
    kinds = {
        "droplets": (1.0, 1),
        "a third droplets": (1 / 3, 1),
        "additive": (0, 1),
        "epistatic": (0, 0.5),
    }
    for name in options.screens:
        for kind, (droplets, scale) in kinds.items():
            results = [
                screen.fit(
                    with_pairs(unperturbed(options.data, name), droplets, scale, seed), seed=seed
                )
                for seed in options.seeds
            ]
            verdicts = pd.concat([result.doubles["verdict"] for result in results])
            pairs = 15 * len(results)
            yield {
                "cells of": name,
                "pairs": kind,
                "kept": len(verdicts) / pairs,
                "interactions": verdicts.isin(DEPARTURES).sum() / pairs,
            }


PARTS = {part.__name__: part for part in (false_share, held_out, false_signs, doubles)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--peers", type=Path)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--screens", nargs="+", choices=SCREENS, default=SCREENS)
    parser.add_argument("--designs", nargs="+", choices=DESIGNS, default=list(DESIGNS))
    parser.add_argument("--first-seed", type=int, default=70_000)
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--peer-runs", type=int, default=1)
    options = parser.parse_args()
    options.seeds = range(options.first_seed, options.first_seed + options.runs)
    print_parts(PARTS, options)


if __name__ == "__main__":
    main()
