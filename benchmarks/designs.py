"""Do pairs, conditions and states give true answers? Effects planted in real cells.

python -m benchmarks.designs DATA [--peers PYTHON] [--parts pairs ...]

DATA holds the folder `perturbseq`; see `python_peers` for the peer. Development used seeds below
1,000.
"""

import argparse
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import python_peers
from benchmarks.dealt_designs import Enhancers, with_conditions, with_states
from benchmarks.dealt_screens import SCREENS, unperturbed
from benchmarks.discoveries import LEVEL, whole_table
from benchmarks.parts import print_parts
from pertinfer import screen
from pertinfer.screen.composition import COMPOSITION_LEVEL, abundance_table

Rows = Iterator[dict[str, object]]


def tested_pairs(case: Enhancers, factors: np.ndarray | float, seed: int) -> screen.Result:
    data, guides = case.planted(factors, seed)
    return screen.fit(data, guides=guides, pairs=case.pairs, side="down", seed=seed)


def _shares(q_values: pd.Series, is_true: pd.Series) -> dict[str, float]:
    is_found = q_values < LEVEL
    return {
        "rows": is_found.sum(),
        "false": (~is_true[is_found]).mean(),
        "found": is_found[is_true].mean(),
    }


def pairs(options: argparse.Namespace) -> Rows:
    """Falls of 25% in Gasperini's cells; and then falls of each pair's detectable change."""
    pool, runs, calls, start = unperturbed(options.data, "gasperini2019"), [], [], 0.0
    for seed in options.seeds:
        case = Enhancers.dealt(pool, seed)
        start -= time.process_time()
        result = tested_pairs(case, 0.75, seed)
        start += time.process_time()
        table = result.pairs.assign(is_true=case.pairs["is_true"])
        stated = 2 ** -table["detectable_change"][table["is_true"]].fillna(np.inf).to_numpy()
        table["q_at_stated"] = tested_pairs(case, stated, seed).pairs["q_value"]
        table["has_effects"] = table["gene"].map(result.targets["has_effects"])
        check = result.calibration.set_index(result.calibration["level"].round(6))
        runs.append(table.assign(run=seed, controls=check["share_below"][0.05]))
        data = case.planted(0.75, seed)[0]
        numbers = pd.factorize(table["gene"])[0], data.var_names.get_indexer(table["e_gene"])
        given = {
            "counts": data.X.toarray().astype(float),
            "depths": data.obs["total_umis"].to_numpy(float),
            "batches": pd.factorize(data.obs["batch"])[0],
            "cells": [np.sort(own) for own in case.carriers[: table["gene"].nunique()]],
            "pairs": np.column_stack(numbers),
        }
        calls += [("sceptre_pairs", given)] * (len(calls) < options.peer_runs)
    table = pd.concat(runs, ignore_index=True)
    truth, true = np.log2(0.75) * table["is_true"], table[table["is_true"]]
    yield {
        "method": "screen",
        "runs": len(runs),
        **_shares(table["q_value"], table["is_true"]),
        "cpu_s": start / len(runs),
        "found_at_stated": (true["q_at_stated"] < LEVEL).mean(),
        "covered": truth.between(table["lower_95"], table["upper_95"]).mean(),
        "true_with_effects": true["has_effects"].mean(),
        "controls_below_0.05": table["controls"].mean(),
    }
    if options.peers:
        theirs, table = python_peers.run(options.peers, calls), pd.concat(runs[: len(calls)])
        yield {
            "method": "screen",
            "runs": len(calls),
            **_shares(table["q_value"], table["is_true"]),
        }
        table["q_value"] = np.concatenate([whole_table(p_values) for p_values, _ in theirs])
        yield {
            "method": "sceptre",
            "runs": len(calls),
            **_shares(table["q_value"], table["is_true"]),
            "cpu_s": np.mean([spent for _, spent in theirs]),
        }


def conditions(options: argparse.Namespace) -> Rows:
    """Also with no target that acts in one condition only, so that any difference is false."""
    for name in options.screens:
        tables, alone = [], []
        for seed in options.seeds:
            data, differs = with_conditions(unperturbed(options.data, name), seed)
            result = screen.fit(data, condition="drug", seed=seed)
            rows = result.interactions.astype({"gene": str, "e_gene": str})
            keys = pd.MultiIndex.from_frame(rows[["gene", "e_gene"]])
            tables.append(rows.assign(is_true=differs.stack()[keys].to_numpy(), run=seed))
            others = data[~data.obs["perturbation"].str.startswith("simONE")].copy()
            alone.append(
                (
                    screen.fit(others, condition="drug", seed=seed).interactions["q_value"] < LEVEL
                ).sum()
            )
        table = pd.concat(tables, ignore_index=True)
        alike = table[table["gene"].str.contains("BOTH")]
        yield {
            "cells of": name,
            **_shares(table["q_value"], table["is_true"]),
            "alike_with_any": (alike.groupby(["run", "gene"])["q_value"].min() < LEVEL).mean(),
            "alike_p<0.05": (alike["p_value"].dropna() < 0.05).mean(),
            "null_runs_with_any": np.mean(np.array(alone) > 0),
        }


def states(options: argparse.Namespace) -> Rows:
    for name in options.screens:
        for spread in (0, 0.3):
            parts = []
            for seed in options.seeds:
                data = with_states(unperturbed(options.data, name), seed, spread)
                result = screen.fit(data, state="phase", seed=seed)
                p_values = result.states.groupby("gene")["p_value"].min()
                parts.append(result.targets.assign(of_states=p_values))
            table = pd.concat(parts)
            shift, genes = (table[table.index.str.contains(kind)] for kind in ("SHIFT", "GENES"))
            yield {
                "cells of": name,
                "guide_spread": spread,
                "shifts_found": shift["shifts_states"].mean(),
                "shifts_with_effects": shift["has_effects"].mean(),
                "effects_found": genes["has_effects"].mean(),
                "effects_with_shifts": genes["shifts_states"].mean(),
                "null_p<0.05": (
                    table["of_states"][~table.index.str.contains("SHIFT")] < 0.05
                ).mean(),
            }


def depletion(options: argparse.Namespace) -> Rows:
    """Simulated: 200 targets of three guides, of which 20 keep a third of their cells."""
    for spread in (0, 0.3):
        tables = []
        for seed in options.seeds:
            rng, genes = np.random.default_rng(seed), np.append(np.arange(600) // 3, [-1] * 20)
            counts = rng.lognormal(6, 0.5, len(genes))
            fitness = np.where((genes >= 0) & (genes < 20), 1 / 3, 1)
            cells = rng.poisson(counts / 12 * fitness * rng.lognormal(0, spread, len(genes)))
            names = np.where(genes < 0, "control", genes.astype(str))
            library = pd.DataFrame({"gene": names, "count": counts, "cells": cells})
            tables.append(abundance_table(library.assign(guide=library.index)))
        table = pd.concat(tables)
        is_true, is_found = table["gene"].astype(int) < 20, table["q_value"] < COMPOSITION_LEVEL
        yield {
            "guide_spread": spread,
            "found": is_found[is_true].mean(),
            "false": (~is_true[is_found]).mean(),
            "null_p<0.05": (table["p_value"][~is_true] < 0.05).mean(),
        }


PARTS = {part.__name__: part for part in (pairs, conditions, states, depletion)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--peers", type=Path)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--screens", nargs="+", choices=SCREENS, default=SCREENS)
    parser.add_argument("--first-seed", type=int, default=60_000)
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--peer-runs", type=int, default=3)
    options = parser.parse_args()
    options.seeds = range(options.first_seed, options.first_seed + options.runs)
    print_parts(PARTS, options)


if __name__ == "__main__":
    main()
