"""The findings in plain sentences, with what can be believed first."""

from collections.abc import Iterator

from pertinfer.report.activities import activity_sentences
from pertinfer.report.cells import doubt_sentences
from pertinfer.report.findings import Findings
from pertinfer.report.genes import nempi_sentences, shift_sentences
from pertinfer.report.pathways import pathway_sentences
from pertinfer.report.screens import screen_sentences
from pertinfer.report.tumours import call_sentences
from pertinfer.report.words import Sentence, Standing, Tables, say


def summarise(findings: Findings, tables: Tables) -> dict[Standing, list[Sentence]]:
    sentences = [
        *(screen_sentences(findings.screen, tables) if findings.screen else ()),
        *nempi_sentences(findings),
        *call_sentences(tables),
        *doubt_sentences(tables),
        *shift_sentences(tables),
        *activity_sentences(findings, tables),
        *pathway_sentences(findings, tables),
        *_cautions(findings),
    ]
    groups = {kind: [one for one in sentences if one.standing == kind] for kind in Standing}
    return {kind: group for kind, group in groups.items() if group}


def _cautions(findings: Findings) -> Iterator[Sentence]:
    for folder, record in findings.records.items():
        if not record.get("converged", True) or record.get("unconverged_runs"):
            text = "Not all of the fit in {} converged: treat it with caution."
            yield say(Standing.UNKNOWN, "provenance", text, folder)
