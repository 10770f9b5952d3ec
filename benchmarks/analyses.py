"""`activity`, small screens, `original`, and all that is done with a result: small and large."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

import pertinfer
from benchmarks import calls, inputs
from benchmarks.bench import Bench
from benchmarks.calls import Sources
from benchmarks.inputs import BRCA, DATA, LUSC, SCREEN_SHAPE, SMALL_SHAPE, Shape
from benchmarks.measure import Work, apart
from benchmarks.planted_screen import Size, write_planted_screen
from pertinfer.results.tables import write_table

PRIORS = {
    "regulons": DATA / "activity/collectri.tsv.gz",
    "footprints": DATA / "activity/progeny_top500.tsv.gz",
}
SIGNALLING = DATA / "activity/omnipath_signalling.tsv.gz"
BRCA_MUTATED = BRCA | {
    "mutations": DATA / "tcga/brca/mutations_mc3.maf.tsv.gz",
    "clinical": DATA / "tcga/brca/clinical_cdr.tsv.gz",
}
BRCA_GENES = "TP53,PIK3CA,GATA3,CDH1,MAP3K1,PTEN,RB1,RUNX1"
SMALL_PATHWAY = inputs.PID_V1 / "pid_112_pathway.tab"
LARGE_SCREEN = Size(50_000, 2000, 500)
_ORIGINAL_CONFIG = """\
evidence [suffix=cn.tab,node=genome,disc=-0.5;0.5,epsilon=0.01,epsilon0=0.2]
evidence [suffix=mRNA.tab,node=mRNA,disc=-0.5;0.5,epsilon=0.01,epsilon0=0.2]
"""
# By the kind of result: the functions of `pertinfer.plots`, with their further arguments.
_PLOTS = {
    "nempi": [["plot_gamma"], ["plot_network"], ["plot_convergence"]],
    "activity": [["plot_activities"], ["plot_associations"]],
    "paradigm": [["plot_ipa"]],
    "screen": [
        ["plot_screen", kind]
        for kind in ("effects", "knock_down", "volcano", "responses", "calibration")
    ],
    "shift": [
        ["plot_shift"],
        *(["plot_shift", "TP53", kind] for kind in ("tracks", "separation", "circlemap")),
    ],
}


def activity(bench: Bench) -> None:
    """With CollecTRI and PROGENy; and SHIFT on the activities."""
    _activity(bench, "GBM", inputs.GBM_MUTATED, "TP53")
    if not bench.quick:
        _activity(bench, "BRCA", BRCA_MUTATED, BRCA_GENES)


def drivers(bench: Bench) -> None:
    """Without named genes, and with all priors."""
    _drivers(bench, "GBM", inputs.GBM_MUTATED)
    if not bench.quick:
        _drivers(bench, "BRCA", BRCA_MUTATED)


def screens(bench: Bench) -> None:
    bench.command("`screen`, Papalexi", "screen", **inputs.PAPALEXI, out="small_screen")
    bench.python("`screen`, Papalexi", _fit, "screen", inputs.PAPALEXI, {})
    _uses(bench, "screen", "small_screen")
    _designs(bench, "Papalexi", inputs.PAPALEXI, "small_screen")
    if not bench.quick:
        apart(write_planted_screen, bench.folder / "screen.h5ad", LARGE_SCREEN, bench.seed)
        case = f"`screen`, simulated, {LARGE_SCREEN}"
        bench.command(case, "screen", expression="screen.h5ad", out="large_screen")
        _uses(bench, "screen", "large_screen")
        _designs(bench, "simulated", {"expression": "screen.h5ad"}, "large_screen")


def results(bench: Bench) -> None:
    """The calls on results of NEMπ and PARADIGM."""
    _nempi(bench, SMALL_SHAPE)
    _paradigm(bench, "pid_112 on LUSC", SMALL_PATHWAY, LUSC)
    if not bench.quick:
        _nempi(bench, SCREEN_SHAPE)
        _paradigm(bench, "pid_v1 on BRCA", inputs.PID_V1, BRCA)


def original(bench: Bench) -> None:
    """Our command `original`, on discretised tumours."""
    _original(bench, "pid_112 on LUSC", SMALL_PATHWAY, LUSC)
    if not bench.quick:
        _original(bench, "pid_66 on BRCA", inputs.PID_V1 / "pid_66_pathway.tab", BRCA)
        _original(bench, "global_v1 on 16 of GBM, to 10⁻⁹", inputs.GLOBAL_V1, inputs.GBM, 16)


def predict_and_explain(bench: Bench, fitted: Path, sources: Sources) -> None:
    """From a folder of PARADIGM."""
    bench.command("`predict` from that fit", "predict", fitted, **sources, out="new_tumours")
    bench.python("`predict` from that fit", calls.paradigm_predict, fitted, sources)
    activities = pd.read_table(fitted / "ipa.tsv", index_col=["pathway", "entity"])
    sample, (_, entity) = activities.columns[0], activities.iloc[:, 0].abs().idxmax()
    bench.command("`explain` an IPA of it", "explain", fitted, sample=sample, entity=entity)
    bench.python("`explain` an IPA of it", calls.explain, fitted, sample, entity)


def _activity(bench: Bench, name: str, sources: Sources, genes: str) -> None:
    case, out = f"`activity`, {name}, with associations", f"activity_{name}"
    bench.command(case, "activity", **sources, **PRIORS, genes=genes, out=out)
    bench.python(case, _fit, "activity", sources, PRIORS | {"genes": genes.split(",")})
    new = {key: value for key, value in sources.items() if key not in ("mutations", "clinical")}
    bench.command("`predict` from that fit", "predict", out, **new, out=f"{out}_new")
    bench.python("`predict` from that fit", _predict_activities, bench.folder / out, new)
    _uses(bench, "activity", out)
    case, out = f"`shift` on activities, {genes} in {name}", f"shift_{name}"
    given = {"pathways": SIGNALLING, "regulons": PRIORS["regulons"], "genes": genes}
    bench.command(case, "shift", **sources, **given, out=out)
    _uses(bench, "shift", out)


def _drivers(bench: Bench, name: str, sources: Sources) -> None:
    case, out, priors = f"`drivers`, {name}", f"drivers_{name}", PRIORS | {"pathways": SIGNALLING}
    bench.command(case, "drivers", **sources, **priors, out=out)
    bench.python(case, _fit, "drivers", sources, priors)
    _uses(bench, "drivers", out)
    bench.command("↳ `explain`", "explain", out, entity="TP53")
    unread = "mutations", "clinical", "copy_number"
    new = {key: value for key, value in sources.items() if key not in unread}
    bench.command("↳ `predict`", "predict", f"{out}/nempi", **new, out=f"{out}_new")
    bench.command("↳ `report` of that", "report", f"{out}_new", out=f"{out}_new.html")


def _designs(bench: Bench, name: str, sources: Sources, screened: str) -> None:
    """The batches stand in for conditions and states, and each hundredth effect for a pair."""
    effects = pd.read_parquet(bench.folder / screened / "effects.parquet")
    effects[["gene", "e_gene"]][::100].to_csv(bench.folder / "pairs.tsv", sep="\t", index=False)
    target = str(effects["gene"].iat[0])
    bench.command("↳ `explain`", "explain", screened, entity=target)
    for option, value in (("pairs", "pairs.tsv"), ("condition", "batch"), ("state", "batch")):
        out = f"{screened}_{option}"
        bench.command(
            f"`screen --{option}`, {name}", "screen", **sources, **{option: value}, out=out
        )
    case, out = f"`screen --per-guide`, {name}", f"{screened}_guides"
    bench.command(case, "screen", "--per-guide", **sources, out=out)


def _nempi(bench: Bench, shape: Shape) -> None:
    fitted = bench.folder / f"nempi_{shape.samples}"
    bench.python(f"`nempi.fit_nem`, {shape}", _fit_nem, shape, bench.seed)
    apart(_save_nempi, shape, bench.seed, fitted)
    _uses(bench, "nempi", fitted.name)


def _paradigm(bench: Bench, name: str, pathways: Path, sources: Sources) -> None:
    fitted = bench.folder / f"paradigm_{pathways.stem}"
    write_table(inputs.lung_params(), bench.folder / "params.tsv")
    given = {"pathways": pathways, **sources, "params": "params.tsv", "nulls": 0}
    bench.command(f"`paradigm`, {name}, to have a result", "paradigm", **given, out=fitted)
    _uses(bench, "paradigm", fitted.name)
    if pathways != SMALL_PATHWAY:  # the group `paradigm` has the small cases
        predict_and_explain(bench, fitted, sources)


def _original(
    bench: Bench, name: str, pathway: Path, sources: Sources, samples: int | None = None
) -> None:
    evidence: Any = calls.discretise(sources)()
    for suffix, data_type in (("mRNA.tab", "expression"), ("cn.tab", "copy_number")):
        states = evidence.frame(data_type).T.rename_axis("id")[:samples]
        states.to_csv(bench.folder / suffix, sep="\t", na_rep="NA", float_format="%g")
    (bench.folder / "config.txt").write_text(_ORIGINAL_CONFIG)
    case = f"`original`, {name}"
    bench.command(case, "original", config="config.txt", pathway=pathway, out="original")


def _uses(bench: Bench, kind: str, name: str) -> None:
    for use in ("load", "save", "annotate", "plots", "write_report"):
        bench.python(f"↳ `{use}`", _use, use, kind, bench.folder / name)
    bench.command("↳ `report`", "report", name, out=f"{name}.html")


def _use(use: str, kind: str, folder: Path) -> Work:
    from anndata import AnnData

    load = partial(getattr(pertinfer, kind.replace("shift", "paradigm")).load, folder)
    result, copy = load(), folder.with_name(f"{folder.name}_copy")
    obs = pd.DataFrame(index=result.run.samples.samples.index)
    return {
        "load": load,
        "save": lambda: result.save(copy),
        "annotate": lambda: result.annotate(AnnData(obs=obs.copy())),
        "plots": lambda: (
            pertinfer.plots.save_figures(result, f"{copy}_figures")
            if kind == "drivers"
            else [
                getattr(pertinfer.plots, plot)(result, *rest, save=f"{copy}_figure")
                for plot, *rest in _PLOTS[kind]
            ]
        ),
        "write_report": partial(pertinfer.report.write_report, result, f"{copy}.html"),
    }[use]


def _fit(kind: str, sources: Sources, options: Mapping[str, Any]) -> Work:
    return partial(getattr(pertinfer, kind).fit, calls.ingest(sources)(), **options)


def _predict_activities(fitted: Path, sources: Sources) -> Work:
    return partial(pertinfer.activity.load(fitted).predict, calls.ingest(sources)())


def _fit_nem(shape: Shape, seed: int) -> Work:
    log_odds, labels, _ = inputs.shaped_problem(shape, seed)
    gamma = pd.crosstab(labels["gene"], labels["sample"]).astype(float)
    return partial(pertinfer.nempi.fit_nem, log_odds[gamma.columns], gamma)


def _save_nempi(shape: Shape, seed: int, folder: Path) -> None:
    fitted: Any = calls.paper_iterations(shape, seed)()
    fitted.save(folder)


GROUPS = (activity, drivers, screens, results, original)
