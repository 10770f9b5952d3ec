"""Small findings whose every value is known, and large ones drawn at random."""

from types import SimpleNamespace

import numpy as np
import pandas as pd

from pertinfer.data.cohort import LABEL_COLUMNS, Cohort
from pertinfer.data.notes import Note
from pertinfer.data.pathway import Interaction, assemble_pathway
from pertinfer.paradigm.result import Fitted
from pertinfer.report.findings import Findings, Perturbations

AWKWARD = ("</script><img src=x onerror=alert(1)>", "a\"b'/&amp;{{7*7}}", "=1+1")


def perturbations(probability, trust, contradicted=(), suspects=()):
    genes = probability.index
    phi = pd.DataFrame(np.triu(np.ones((len(genes),) * 2, int)), genes, genes.rename(None))
    pairs = pd.DataFrame(contradicted, columns=["sample", "gene"]).assign(probability=0.01)
    suspects = pd.DataFrame(suspects, columns=["sample", "gene"]).assign(probability=0.8)
    measures = {"average_precision": 0.5, "auc": 0.7, "p_value": 0.0, "effects_p_value": 0.0}
    accuracy = pd.DataFrame({"trust": trust, **measures, "confounders_auc": 0.625}, genes)
    accuracy["has_effects"] = np.where(accuracy["trust"] == "none", "no", "yes")
    accuracy = accuracy.assign(specific="untested", defines_subtype=False, subtype_share=np.nan)
    gamma = probability / 2
    return Perturbations(gamma, gamma + 0.1, probability, phi, phi * 0.9, accuracy, pairs, suspects)


class Activities(SimpleNamespace):
    """What the report reads of a result of PARADIGM."""

    is_tested = Fitted.is_tested


def activities(genes, sample, others):
    """Seven pathways, all changed in `sample` alone; the least significant holds the first gene."""
    pathways = [
        assemble_pathway(f"p{i}", [], [Interaction(genes[0] if i == 6 else "X", "Y", "-t|")])
        for i in range(7)
    ]
    names = pd.Index([pathway.name for pathway in pathways], name="pathway")
    index = pd.MultiIndex.from_product([names, [*others, sample]], names=["pathway", "sample"])
    by_sample = pd.DataFrame({"score": 1.0, "direction": "up", "mean_ipa": 0.5}, index)
    by_sample["q_value"] = [q for i in range(7) for q in [0.06] * len(others) + [0.005 * (i + 1)]]
    ranking = pd.DataFrame({"score": 1.0, "poorly_measured": names == "p0"}, names)
    ranking["unconverged"] = 2 * (names == "p1")
    entities = [(pathway.name, name) for pathway in pathways for name in pathway.proteins]
    ipa = pd.DataFrame(
        0.0, pd.MultiIndex.from_tuples(entities, names=["pathway", "entity"]), [*others, sample]
    )
    ipa[sample] = [-0.25 * ipa.shape[1] if name == "Y" else 2.0 for _, name in entities]
    return Activities(
        model=SimpleNamespace(pathways=pathways),
        pathways=ranking,
        pathway_by_sample=by_sample,
        ipa=ipa,
        associations=None,
    )


def tumours(first="mutant", gene="A", name="cohort"):
    """Each tumour is named for its state in `gene`. Gene B shows nothing."""
    samples = pd.Index([first, "clean", "unsequenced", "deleted", "silenced", "quiet", "normal"])
    genes = pd.Index([gene, "B"], name="gene")
    calls = [(first, gene), ("clean", "none"), ("deleted", "B"), ("quiet", gene)]
    labels = pd.DataFrame(
        [(*call, 1.0, "mutation") for call in calls] + [("normal", "control", 1.0, "sample type")],
        columns=LABEL_COLUMNS,
    )
    expression = pd.DataFrame(np.arange(14.0).reshape(2, 7), genes, samples)
    cohort = Cohort(
        *(name, "bulk", "log", expression.to_numpy().T, pd.DataFrame(index=samples), genes, labels),
        measurements={
            "copy_number": pd.DataFrame([[0, 1, np.nan, -2, 0, 0, 0]], genes[:1], samples),
            "methylation": pd.DataFrame([[0.1, 0.1, 0.1, 0.1, 0.9, 0.1, 0.1]], genes[:1], samples),
        },
        copy_number_kind="calls",
        notes=[Note("expression", "read", 7, name)],
    )
    probability = pd.DataFrame([[0.9, 0.8, 0.7, 0.9, 0.9, 0.01, 0], [0.9] * 7], genes, samples)
    suspects = [(sample, gene) for sample in samples[1:5]]
    scores = pd.DataFrame({"shift": [-2.0]}, pd.MultiIndex.from_tuples([(gene, first)]))
    calls = pd.DataFrame({"call": ["loss", "none"], "p_value": [0.001, None]}, genes)
    shifts = SimpleNamespace(shift=calls, scores=scores, held_fixed=[], method="paradigm")
    return Findings(
        cohort,
        expression.iloc[::-1, ::-1],
        perturbations(probability.iloc[:, ::-1], ["good", "none"], [("quiet", gene)], suspects),
        {"made": activities(genes, first, samples[1:-1])},
        {"made": shifts},
        records={"nempi": record(name)},
    )


def record(name):
    settings = {"method": "posterior", "folds": 5, "genes": [name]}
    inputs = {f"/home/someone/{name}": "0f"}
    return {"estimator": "effects", "versions": {}, "settings": settings, "inputs": inputs}


def screen(cells, targets):
    """A tenth of the cells are controls and a tenth unlabelled; each looks like one target."""
    rng = np.random.default_rng(0)
    samples = pd.Index(["".join(code) + "-1" for code in rng.choice(list("ACGT"), (cells, 20))])
    genes = pd.Index([f"G{number}" for number in range(targets)], name="gene")
    hit = rng.integers(targets, size=cells)
    is_control = np.arange(cells) % 10 == 0
    labels = pd.DataFrame({"sample": samples, "gene": np.where(is_control, "control", genes[hit])})
    labels = labels.assign(weight=1.0, source="guide")[np.arange(cells) % 10 != 1]
    probability = rng.random((targets, cells)) / 10
    probability[hit, np.arange(cells)] += 0.8 * ~is_control
    expression = pd.DataFrame(rng.normal(size=(targets, cells)), genes, samples)
    table = pd.DataFrame(index=samples)
    cohort = Cohort(
        "screen", "single-cell", "log", expression.T, table, genes, labels, simulated=True
    )
    suspects = list(zip(samples[1::10], genes[hit][1::10], strict=True))
    nempi = perturbations(pd.DataFrame(probability, genes, samples), "good", suspects=suspects)
    return Findings(cohort, expression, nempi, records={"nempi": record("screen")})
