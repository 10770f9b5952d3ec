"""The findings in plain sentences, with what can be believed first."""

from collections.abc import Iterator, Sequence

from pertinfer.report.activities import activity_sentences
from pertinfer.report.cells import doubt_sentences
from pertinfer.report.drivers import driver_sentences, role_sentences
from pertinfer.report.findings import Findings
from pertinfer.report.genes import nempi_sentences, shift_sentences
from pertinfer.report.pathways import pathway_sentences
from pertinfer.report.screens import screen_sentences
from pertinfer.report.tumours import call_sentences
from pertinfer.report.words import Sentence, Standing, Tables, say

MOST_FINDINGS = 8
# The places that are kept for each standing, so that what is believed crowds out no caution.
_PLACES = {Standing.BELIEVED: 4, Standing.UNCERTAIN: 2, Standing.UNKNOWN: 2}


def sentences_of(findings: Findings, tables: Tables) -> list[Sentence]:
    """List all findings by their standing, and within that from the weightiest on."""
    sentences = [
        *_cautions(findings),
        *(screen_sentences(findings.screen, tables) if findings.screen else ()),
        *role_sentences(tables),
        *driver_sentences(tables),
        *call_sentences(tables),
        *nempi_sentences(findings),
        *doubt_sentences(tables),
        *shift_sentences(tables),
        *activity_sentences(findings, tables),
        *pathway_sentences(findings, tables),
    ]
    return sorted(sentences, key=lambda one: list(Standing).index(one.standing))


def summarise(sentences: Sequence[Sentence]) -> tuple[list[Sentence], list[Sentence]]:
    """Split the findings into those of the summary and the others, which open their sections."""
    kept = [
        one
        for standing, places in _PLACES.items()
        for one in [one for one in sentences if one.standing == standing][:places]
    ]
    kept += [one for one in sentences if one not in kept][: MOST_FINDINGS - len(kept)]
    return [one for one in sentences if one in kept], [one for one in sentences if one not in kept]


def _cautions(findings: Findings) -> Iterator[Sentence]:
    for folder, record in findings.records.items():
        if not record.get("converged", True) or record.get("unconverged_runs"):
            text = "Not all of the fit in {} converged: treat it with caution."
            yield say(Standing.UNKNOWN, "provenance", text, folder)
