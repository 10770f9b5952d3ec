"""The verdicts of `drivers` as the report shows them."""

from collections.abc import Iterator

import pandas as pd
from markupsafe import Markup

from pertinfer.drivers import Result
from pertinfer.drivers.result import MEASURES
from pertinfer.drivers.roles import CONFLICT, GAIN, LOSS, NONE, UNTESTED
from pertinfer.drivers.survival import SURVIVAL_LEVEL
from pertinfer.drivers.suspects import (
    NOT_SEQUENCED,
    OTHER_LESION,
    OWN_LESION,
    SEPARATOR,
    UNEXPLAINED,
)
from pertinfer.drivers.tumours import MOST_CHOSEN
from pertinfer.drivers.variants import ACTS, CANNOT_TELL, NOT_SHOWN, PASSENGER
from pertinfer.report.words import (
    Sentence,
    Standing,
    Tables,
    count_link,
    listed,
    named,
    page_link,
    rows_of,
    say,
)

_LINES = {
    "spectrum": "Its spectrum",
    "shift": "SHIFT",
    "copy_number": "Its copy number",
    "mrna": "Its own mRNA",
}
_SHIFTS = {LOSS: "fall short of", GAIN: "exceed"}
_UNITS = {"copy_number": "on the scale of the copy numbers", "mrna": "in log2"}
_MOST_MIMICS = 4  # named in the summary


def driver_tables(result: Result) -> dict[str, pd.DataFrame]:
    genes = result.genes.reset_index()
    genes = genes.sort_values("role", key=lambda role: role == NONE, kind="stable")
    places = pd.Series(range(len(genes)), genes["gene"])

    def by_gene(table: pd.DataFrame) -> pd.DataFrame:
        table = table.join(result.genes["trust"], on="gene")
        return table.sort_values("gene", key=lambda names: names.map(places), kind="stable")

    variants = by_gene(result.variants)
    if variants["mutated_gene"].equals(variants["gene"]):
        variants = variants.drop(columns="mutated_gene")
    mimics = by_gene(result.phenocopies).sort_values("q_value", kind="stable")
    for name in ("samples", "neighbours"):
        mimics[name] = [
            tuple(filter(None, one.split(SEPARATOR))) for one in mimics[name].fillna("")
        ]
    survival = by_gene(result.survival).astype({"q_value": float})
    return {
        "roles": genes,
        "evidence": pd.DataFrame([row for _, gene in genes.iterrows() for row in _evidence(gene)]),
        "variants": variants,
        "mimics": mimics,
        "suspects": by_gene(result.suspects),
        "survival": survival.assign(differs=survival["q_value"] < SURVIVAL_LEVEL),
    }


def _evidence(gene: pd.Series) -> Iterator[dict[str, object]]:
    for line, (size, test) in MEASURES.items():
        row = {"gene": gene["gene"], "line": _LINES[line], "points_to": gene[line]}
        if gene[line] != UNTESTED:
            row |= {"seen": _seen(line, gene[size], gene), test[-len("q_value") :]: gene[test]}
        yield row


def _seen(line: str, size: float, gene: pd.Series) -> str:
    """Say what one line of evidence measured."""
    if line == "shift":
        how = _SHIFTS.get(gene[line], "do not clearly and specifically depart from")
        return f"In mutants, its targets {how} what its regulators predict (t = {size:z.1f})."
    if line != "spectrum":
        return f"Mutants minus wild types: {size:+z.2f} {_UNITS[line]}."
    text = (
        f"{size:.0%} of the mutants have a truncating mutation, and "
        f"{gene['expected_truncating_share']:.0%} of passengers truncate."
    )
    if pd.notna(gene["hotspot_share"]):
        text += f" The commonest hotspot is {gene['hotspot']}, in {gene['hotspot_share']:.0%}."
    return text


def role_sentences(tables: Tables) -> Iterator[Sentence]:
    if "roles" not in tables:
        return
    genes = {
        role: named(map(page_link, rows["gene"]), MOST_CHOSEN)
        for role, rows in tables["roles"].groupby("role")
    }
    for standing, texts in (
        (
            Standing.BELIEVED,
            {
                LOSS: "Mutations act as a loss of function in {}.",
                GAIN: "Mutations act as a gain of function in {}.",
            },
        ),
        (
            Standing.UNKNOWN,
            {
                CONFLICT: "The evidence for a loss or a gain conflicts in {}.",
                NONE: "Neither a loss nor a gain is shown for {}.",
            },
        ),
    ):
        if parts := [Markup(texts[role]).format(genes[role]) for role in texts if role in genes]:
            note = " The surest are named first." * (standing == Standing.BELIEVED)
            yield say(standing, "roles", "{}{}", Markup(" ").join(parts), note)


def driver_sentences(tables: Tables) -> Iterator[Sentence]:
    if "variants" in tables:
        yield from _of_variants(tables)
    if "mimics" in tables:
        clearest = (
            Markup("{} {} mimics mutated {}").format(
                row.lesion, page_link(row.other_gene), page_link(row.gene)
            )
            for row in tables["mimics"].itertuples()
        )
        text = "Other lesions make tumours look like a gene's mutants, the clearest first: {}."
        yield say(Standing.UNCERTAIN, "mimics", text, named(clearest, _MOST_MIMICS))
    if "suspects" in tables:
        yield _of_suspects(tables)
    if "survival" in tables and tables["survival"]["q_value"].notna().any():
        yield _of_survival(rows_of(tables, "survival", differs=True))


def _of_survival(differing: pd.DataFrame) -> Sentence:
    if differing.empty:
        text = "No gene's mutants or phenocopies clearly differ in survival from its wild types."
        return say(Standing.UNKNOWN, "survival", text)
    groups = (
        Markup("{} in {} {} tumours").format(
            "shorter" if row.hazard_ratio > 1 else "longer", page_link(row.gene), row.group
        )
        for row in differing.itertuples()
    )
    text = "Compared with the gene's wild types, survival is {}."
    return say(Standing.UNCERTAIN, "survival", text, named(groups))


def _counts(tables: Tables, table: str, column: str, texts: dict[str, str]) -> Markup:
    """List how many rows have each of these values, and leave out those that none has."""
    return Markup(
        listed(
            [
                Markup(text).format(count_link(tables, table, **{column: value}))
                for value, text in texts.items()
                if (tables[table][column] == value).any()
            ]
        )
    )


def _of_variants(tables: Tables) -> Iterator[Sentence]:
    texts = {
        ACTS: "{} likely act",
        PASSENGER: "{} may be passengers",
        NOT_SHOWN: "{} can act without showing in the tumour",
        CANNOT_TELL: "{} cannot be judged",
    }
    if (tables["variants"]["verdict"] != CANNOT_TELL).any():
        total = count_link(tables, "variants", "mutation")
        counts = _counts(tables, "variants", "verdict", texts)
        yield say(Standing.BELIEVED, "variants", "Of the {} in these genes, {}.", total, counts)


def _of_suspects(tables: Tables) -> Sentence:
    texts = {
        OWN_LESION: "{} with another lesion of the gene",
        OTHER_LESION: "{} with a lesion that mimics it",
        NOT_SEQUENCED: "{} without sequencing of the gene",
        UNEXPLAINED: "{} that nothing explains",
    }
    counts = _counts(tables, "suspects", "explanation", texts)
    text = "In {}, a tumour looks like a gene's mutants without a known mutation in it: {}."
    return say(Standing.UNCERTAIN, "suspects", text, count_link(tables, "suspects", "case"), counts)
