"""The studies of the PARADIGM paper, from a cohort and its results to tables and figures."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from pertinfer.data.cohort import Cohort
from pertinfer.data.pathway import Pathway
from pertinfer.errors import InputError
from pertinfer.papers.paradigm import check_plots as pathway_checks
from pertinfer.papers.paradigm import pathway_plots as pathway_view
from pertinfer.papers.paradigm import subtype_plots as subtypes
from pertinfer.papers.paradigm.decoys import rank_with_decoys
from pertinfer.papers.paradigm.edge_correlations import edge_correlations
from pertinfer.papers.paradigm.subtypes import LEAST_IPA, cluster_samples, filter_ipa
from pertinfer.papers.paradigm.survival import clustered_follow_up, cox_tests, survival_curves
from pertinfer.paradigm.activities import ParadigmModel
from pertinfer.paradigm.evidence import Evidence
from pertinfer.paradigm.explanation import find_pathway
from pertinfer.plots.heat_maps import clustered, draw_ipa
from pertinfer.plots.style import describe, save_figure
from pertinfer.results.folder import read_record
from pertinfer.results.store import load_model
from pertinfer.results.tables import read_table, write_table
from pertinfer.settings import ParadigmSettings

_ENTITY = ["pathway", "entity"]


def correlations(cohort: Cohort, pathways: Sequence[Pathway], seed: int, folder: Path) -> None:
    table, summary = edge_correlations(cohort, pathways, seed)
    title = "Correlations along activating edges"
    draw = pathway_checks.draw_correlations
    save_figure(draw, table, folder / "correlations", title, describe(cohort))
    write_table(summary, folder / "correlations_summary.tsv")


def decoys(
    cohort: Cohort,
    evidence: Evidence,
    pathways: Sequence[Pathway],
    settings: ParadigmSettings,
    folder: Path,
    threads: int = 1,
) -> None:
    table = rank_with_decoys(cohort, evidence, pathways, settings, threads)
    title = f"{len(pathways):,} pathways ranked with a decoy each"
    save_figure(pathway_checks.draw_decoys, table, folder / "decoys", title, describe(cohort))


def significance(cohort: Cohort, fitted: Path, name: str, folder: Path) -> None:
    """One pathway's IPAs beside those of its null samples."""
    if not read_record(fitted)["settings"]["nulls"]:
        raise InputError(f"{fitted} has no null samples. Set paradigm.nulls above 0.")
    pathway = _pathway(fitted, name)
    entities = read_table(fitted / "entities.tsv", _ENTITY).loc[pathway.name]
    table = entities.nlargest(pathway_checks.MOST_ENTITIES, "significant").sort_values("real_mean")
    title = f"IPAs in patients and null samples: {_title(pathway, len(table))}"
    draw = pathway_checks.draw_significance
    save_figure(draw, table, folder / "significance", title, describe(cohort))


def clusters(cohort: Cohort, ipa: Path, options: Mapping[str, Any], folder: Path) -> None:
    least_ipa, least_share = options["least_ipa"], options["least_share"]
    kept = filter_ipa(read_table(ipa, _ENTITY), least_ipa, least_share)
    labels = cluster_samples(kept, options["clusters"])
    title = f"Clusters of the IPAs beyond ±{least_ipa:g} in at least {least_share:.0%} of samples"
    draw = partial(subtypes.draw_clusters, clusters=labels)
    table = subtypes.similar_rows_together(kept[labels.index])
    save_figure(draw, table, folder / "clusters", title, describe(cohort))
    write_table(labels, folder / "cluster_members.tsv")


def survival(cohort: Cohort, members: Path, time: str, event: str, folder: Path) -> None:
    patients = clustered_follow_up(cohort, read_table(members, ["sample"])["cluster"], time, event)
    tests = cox_tests(patients)
    best = tests.sort_values("hazard_ratio").iloc[0]
    title = (
        f"Cluster {best.name} has the lowest hazard ratio, {best['hazard_ratio']:.2f}: Cox "
        f"p = {best['p_value']:.2g}, or {best['p_adjusted']:.2g} as the best of {len(tests)}"
    )
    draw, data = partial(subtypes.draw_survival, time=time), describe(cohort, len(patients))
    save_figure(draw, survival_curves(patients), folder / "survival", title, data)
    write_table(tests, folder / "survival_tests.tsv")


def view_pathway(cohort: Cohort, fitted: Path, name: str, folder: Path) -> None:
    """The FOXM1 view, of any pathway: among all others, entity by entity, and as a network."""
    pathway = _pathway(fitted, name)
    ipa = read_table(fitted / "ipa.tsv", _ENTITY)
    baseline = read_table(fitted / "evidence.tsv", ["data_type"]).at["expression", "relative_to"]
    data = f"{describe(cohort)}; expression relative to {baseline}"
    own = ipa.loc[[pathway.name]]
    own = own.loc[own.abs().mean(axis=1).nlargest(pathway_view.MOST_ENTITIES).index]
    title = _title(pathway, len(own))
    overview = ipa.loc[filter_ipa(ipa).index.union(own.index)]
    overview = subtypes.similar_rows_together(clustered(overview))
    draw = partial(pathway_view.draw_overview, pathway=pathway.name)
    save_figure(draw, overview, folder / "foxm1_overview", f"Often altered IPAs, and {title}", data)
    save_figure(draw_ipa, clustered(own), folder / "foxm1_activities", title, data)
    network = pathway_view.network_table(pathway, own.droplevel("pathway"), LEAST_IPA)
    title += f" (altered: IPA beyond ±{LEAST_IPA})"
    save_figure(pathway_view.draw_pathway, network, folder / "foxm1_network", title, data)


def _pathway(fitted: Path, name: str) -> Pathway:
    return find_pathway(load_model(fitted / "model", ParadigmModel).pathways, name)


def _title(pathway: Pathway, shown: int) -> str:
    part = f", {shown} of {len(pathway.entities):,} entities" * (shown < len(pathway.entities))
    return (pathway.title or pathway.name) + part
