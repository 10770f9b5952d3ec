# Functions that name the inputs, outputs and parameters of the papers' rules.

from pertinfer.errors import InputError
from pertinfer.threads import blocks
from pertinfer.workflow.config import check_names, collections_in

RUNS_PER_JOB = 10  # each job costs Python's start-up, and Snakemake 4 ms of planning


def check_source(place, entry):
    """A figure's entry names a data set and a collection."""
    check_names(f"{place}.dataset", "data set", [entry["dataset"]], config["datasets"])
    check_names(f"{place}.collection", "collection", [entry["collection"]], collections_in(config))


def source_of(target):
    """The data set and the collection that the config gives a target."""
    return config[target]["dataset"], config[target]["collection"]


def paper_file(study, pattern):
    """The output of another rule, for the data set and collection of a study."""
    return expand(pattern, **PARADIGM_STUDIES[study])[0]


def study_data(dataset, recipe):
    """Named inputs: a cohort, its normalised expression and its log odds."""
    files = dict(rules.ingest.output.items()) | dict(rules.prepare_study.output.items())
    names = ("cohort", "normalised", "log_odds")
    return {name: files[name].format(dataset=dataset, recipe=recipe) for name in names}


def paper_figures(*names):
    """Named outputs for several figures of the paper."""
    return {key: path for name in names for key, path in figure(f"{NEMPI_PAPER}/{name}").items()}


def screen_data(wildcards):
    return study_data(SCREENS[wildcards.screen]["dataset"], CRISPR["recipe"])


def screen_design(wildcards):
    screen = SCREENS[wildcards.screen]
    return {
        "methods": METHOD_GROUPS[wildcards.methods],
        "unlabelled": float(wildcards.share),
        "seed": config["seed"],
        "genes": datasets.genes(screen["dataset"]),
        "p_genes": screen.get("p_genes"),
        "cells_per_label": CRISPR["cells_per_label"],
    }


def screen_runs(*kinds, shares=None):
    """The scores of all runs; by default, with the main share of labels hidden."""
    return expand(
        in_batches(rules.run_screen.output),
        kind=kinds,
        methods=list(METHOD_GROUPS),
        screen=list(SCREENS),
        share=shares or CRISPR["unlabelled"],
    )


def in_batches(output):
    """A study's output for each of its jobs, which is named by its first and its last run."""
    parts = [RUNS[block] for block in blocks(len(RUNS), RUNS_PER_JOB)]
    ends = {"first": [part[0] for part in parts], "last": [part[-1] for part in parts]}
    return expand(output, zip, **ends, allow_missing=True)


def named_screens():
    """The entries of `crispr.screens` by the names of their folders."""
    entries, place = config["nempi_paper"]["crispr"]["screens"], "nempi_paper.crispr.screens"
    check_names(place, "data set", (entry["dataset"] for entry in entries), config["datasets"])
    screens = {
        entry["dataset"] + (f"+{entry['p_genes']}" if "p_genes" in entry else ""): entry
        for entry in entries
    }
    if len({entry.get("title", name) for name, entry in screens.items()}) < len(entries):
        raise InputError(f"Config, {place}: a screen or a title is listed twice. Keep one.")
    return screens


def prior_knowledge(choice, reference):
    """Where a network or gene sets come from: the reference, a named collection, or a path."""
    if choice in collections_in(config):
        path, files = datasets.collection(choice), datasets.pathway_files(choice)
    else:
        path = datasets.reference(reference) if choice == reference else choice
        files = datasets.files_in(path)
    is_pathway = choice != reference and ".gmt" not in Path(path.lower()).suffixes
    return {"name": Path(choice).name, "path": path, "files": files, "is_pathway": is_pathway}
