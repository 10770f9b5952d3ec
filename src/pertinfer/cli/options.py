"""The options of the commands. Their defaults are those of the settings that they fill."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from pertinfer import plots
from pertinfer.data.inputs import Inputs
from pertinfer.data.types import (
    DATA_TYPES,
    Assay,
    CopyNumberKind,
    DeclaredScale,
    GenomeBuild,
    MutationRule,
)
from pertinfer.settings import (
    ActivitySettings,
    AssociationSettings,
    Centre,
    Contrast,
    DriverSettings,
    EvidenceSettings,
    Method,
    NempiSettings,
    ParadigmSettings,
    Recipe,
    ScreenSettings,
    Search,
    ShiftSettings,
    Side,
)


def input_path(text: str) -> Any:
    return typer.Option(help=text, exists=True, metavar="PATH")


def _file(text: str) -> Any:
    return Annotated[Path | None, input_path(text)]


def _files(text: str) -> Any:
    return Annotated[list[Path] | None, input_path(f"{text} It may be repeated.")]


def _value(kind: Any, text: str, **details: Any) -> Any:
    return Annotated[kind, typer.Option(help=text, **details)]


def _flag(name: str, text: str) -> Any:
    return Annotated[bool, typer.Option(name, help=text)]


Out = Annotated[Path, typer.Option(help="The folder for the results.", metavar="DIR")]
Seed = Annotated[int, typer.Option(help="The seed of every random draw.", min=0)]
Threads = Annotated[int, typer.Option(help="Threads; they never change a result.", min=1)]
Figures = Annotated[bool, typer.Option("--figures", help="Also draw the result, into figures/.")]

_GENES = _value(
    str | None,
    "Genes, separated by commas; also TP53:missense, BRAF:p.V600E or RAS=KRAS|NRAS|HRAS.",
    metavar="A,B,C",
)
_RECIPE = _value(Recipe, "The preprocessing; `paper` is for reproduction.")
_PARAMS = _file("Observation tables to use without EM.")
_PRIORS = {
    "regulons": _file("Regulators' targets: source, target and weight; or a GMT."),
    "footprints": _file("Pathways' responsive genes, in the same forms."),
}
_OPTIONS: dict[type, dict[str, Any]] = {
    Inputs: {
        **{name: _file(kind.help) for name, kind in DATA_TYPES.items()},
        "log_odds": _file("E-genes by samples, base 2."),
        "labels": _file("A table of sample and gene, a MAF, or a 0/1 matrix."),
        "mutations": _files("A MAF or Xena table."),
        "min_callers": _value(int, "The fewest callers that must report a mutation."),
        "mutation_rule": _value(MutationRule, "Which calls count as mutations."),
        "scale": _value(DeclaredScale | None, "The scale of expression that is not counts."),
        "assay": _value(Assay | None, "What the samples are, if not what their file suggests."),
        "discrete": _flag("--discrete", "Every matrix already holds -1, 0 and 1."),
        "copy_number_kind": _value(CopyNumberKind | None, "Needed if the values leave it open."),
        "genome_build": _value(GenomeBuild | None, "The genome build of copy-number segments."),
        "probe_map": _file("A table from methylation probes to genes."),
        "gene_map": _file("A table from ids to symbols, such as a GENCODE probemap."),
        "symbols": _file("HGNC's table, to update old gene symbols."),
        "samples": _file("A row per sample, with its batch, patient, depth and phenotype."),
        "clinical": _files("A clinical table."),
        "adjust_for": _value(
            str | None,
            "Columns of the sample or clinical tables to hold fixed, beside the batch.",
            metavar="A,B",
        ),
        "sample_sheet": _file("The GDC's sheet that names the samples of per-sample files."),
        "features": _file("The rows of a .mtx file, unless they lie beside it."),
        "barcodes": _file("The columns of a .mtx file, unless they lie beside it."),
        "guides": _file("Each cell's guides: a table of cell and guide, or a matrix of counts."),
        "guide_targets": _file("A table of guide and target, or Cell Ranger's feature reference."),
        "controls": _value(
            str | None,
            "Further names of a screen's controls, or `none` if it has no controls.",
            metavar="A,B",
        ),
        "layer": _value(str | None, "The layer of an .h5ad to read in place of X."),
        "label_column": _value(str | None, "The column of an .h5ad's obs with the labels."),
        "batch_column": _value(str | None, "The column of obs or --samples with the batch."),
        "subset": _value(
            list[str] | None,
            "Keep only these samples, by obs, --samples or --clinical. It may be repeated.",
            metavar="COLUMN=VALUE",
        ),
    },
    NempiSettings: {
        "genes": _GENES,
        "method": _value(Method, "The estimator; `paper` is for reproduction."),
        "recipe": _RECIPE,
        "folds": _value(int, "The folds of cross-validation; 0 skips it."),
        "network": _file("A known network of the P-genes."),
        "search": _value(Search, "Of `paper`: exhaustive takes up to four P-genes."),
        "fixed_labels": _flag("--fixed-labels", "Of `paper`: never revise a labelled sample."),
        "tolerance": _value(float, "Of `paper`: stop at this gain in log-likelihood."),
        "max_iterations": _value(int, "Of `paper`: stop after so many iterations."),
        "bootstrap": _value(int, "Of `paper`: further fits on resampled E-genes."),
        "chains": _value(int, "Of `posterior` on log odds: independent chains."),
        "sweeps": _value(int, "Of `posterior` on log odds: sweeps per chain."),
        "hidden": _value(int | None, "Of `posterior` on log odds: nodes for unnamed genes."),
        "seed": Seed,
    },
    ActivitySettings: {
        **_PRIORS,
        "seed": Seed,
    },
    ScreenSettings: {
        "contrast": _value(Contrast, "What a target's cells are compared with."),
        "pairs": _file("Test only these pairs: a table of gene (the target) and e_gene."),
        "positions": _file("Or the genes near these targets: name, chrom, start and end; or BED."),
        "distance": _value(int, "How near, in bases. --gene-map must place the genes."),
        "side": _value(Side, "The direction in which pairs are tested."),
        "condition": _value(
            str | None,
            "Test the effects in, and between, the groups of this column.",
            metavar="COLUMN",
        ),
        "state": _value(
            str | None,
            "Tell shifts between these states from effects within them.",
            metavar="COLUMN",
        ),
        "library": _file("Each guide's count in the library, to find depleted targets."),
        "per_guide": _flag("--per-guide", "Also write each guide's effects."),
        "keep_broken": _flag("--keep-broken", "Leave out no cell for its quality."),
        **_PRIORS,
        "seed": Seed,
    },
    AssociationSettings: {
        "genes": _value(
            str | None, "Compare activities with these genes' lesions.", metavar="A,B,C"
        ),
        "associate": _value(str | None, "And with these clinical columns.", metavar="A,B"),
        "survival": _value(
            str | None, "And with these, in place of overall survival.", metavar="TIME,EVENT"
        ),
    },
    DriverSettings: {
        "genes": _GENES,
        "survival": _value(
            str | None, "The columns to use in place of overall survival.", metavar="TIME,EVENT"
        ),
    },
    EvidenceSettings: {
        "centre": _value(Centre, "What expression is compared with."),
        "recipe": _RECIPE,
    },
    ParadigmSettings: {
        "nulls": _value(int, "Null samples of each kind, for p-values; 0 skips them."),
        "params": _PARAMS,
        "tolerance": _value(float, "EM stops at this relative gain."),
        "max_iterations": _value(int, "EM stops after so many iterations."),
        "seed": Seed,
    },
    ShiftSettings: {
        "genes": _GENES,
        "backgrounds": _value(int, "Background models per gene."),
        "permutations": _value(int, "Shuffles of the labels per gene."),
        "min_mutants": _value(int, "The fewest mutants of a gene that is scored."),
        "regulons": _file("Regulators' targets; with them, shifts are read from their activities."),
        "params": _PARAMS,
        "seed": Seed,
    },
}
OF_CELLS = ("features", "barcodes", "guides", "guide_targets")
OF_CALLS = ("mutations", "min_callers", "mutation_rule")


def drawing(figures: bool) -> Callable[[Any, Path], None] | None:
    """What `--figures` asks for. Without it, Matplotlib is not imported."""
    return plots.save_figures if figures else None


def with_settings(
    *without: str, adjusts: bool = False
) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Turn a command's parameters that are settings objects into an option per field.

    `without` names the fields that the command does not take. Only a command that `adjusts`
    for confounders takes `adjust_for`.
    """
    without += () if adjusts else ("adjust_for",)

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        groups: dict[str, tuple[type, list[str]]] = {}
        parameters = []
        for parameter in inspect.signature(command).parameters.values():
            kind = parameter.annotation
            if not (isinstance(kind, type) and kind in _OPTIONS):
                parameters.append(parameter.replace(kind=parameter.KEYWORD_ONLY))
                continue
            groups[parameter.name] = kind, [name for name in _OPTIONS[kind] if name not in without]
            parameters += [_option(kind, name) for name in groups[parameter.name][1]]

        @wraps(command)
        def run(**given: Any) -> None:
            settings = {
                group: kind(**{name: given.pop(name) for name in names})
                for group, (kind, names) in groups.items()
            }
            command(**settings, **given)

        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate


def _option(kind: type, name: str) -> inspect.Parameter:
    default = getattr(kind, name)
    return inspect.Parameter(
        name,
        inspect.Parameter.KEYWORD_ONLY,
        default=None if default == () else default,
        annotation=_OPTIONS[kind][name],
    )
