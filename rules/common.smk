# Paths, settings and resources that the rules share.

import os
import shlex
import sys
from pathlib import Path

from pertinfer.errors import exit_on_user_error
from pertinfer.fingerprint import code_hash
from pertinfer.settings import NempiSettings, ScreenSettings
from pertinfer.workflow.config import check_config
from pertinfer.workflow.datasets import Datasets
from pertinfer.workflow.lock import enter_folder, note_place
from pertinfer.workflow.outputs import Outputs
from pertinfer.workflow.sizes import megabytes

ROOT = Path(workflow.basedir)
RESULTS = config["results"]
DATASET = f"{RESULTS}/{{dataset}}"
FIGURES = f"{DATASET}/figures"
CHOSEN_DRIVERS = f"{DATASET}/stages/likely_drivers.tsv"
ENVIRONMENT = str(ROOT / "envs/pertinfer.yaml")
MOST_THREADS = 8

with exit_on_user_error():
    check_config(config, ROOT / "config/schemas")
    datasets = Datasets(config, ROOT)
    datasets.check_folders()
outputs = Outputs(RESULTS)

if workflow.is_main_process:
    with exit_on_user_error():
        enter_folder()

# Snakemake writes this path into shell commands as it is, spaces and all.
sys.executable = shlex.quote(sys.executable)
os.environ.update(PERTINFER_JOB="1")  # for the scripts; see pertinfer/__init__.py


onstart:
    with exit_on_user_error():
        outputs.check(workflow.dag.needrun_jobs())
    if workflow.non_local_exec:
        note_place("a cluster")


onsuccess:
    for page in outputs.reports():
        print(f"Open {page}", file=sys.stderr)


wildcard_constraints:
    dataset=r"[\w.-]+",
    collection=r"[\w.-]+",


def code(script):
    """As a parameter, this reruns a rule whenever the code behind its script changes."""
    return lambda wildcards: code_hash(ROOT / "scripts" / script)


def settings(stage):
    """A stage's settings for the job's data set."""
    return lambda wildcards: datasets.settings(wildcards.dataset, stage)


def sources(wildcards):
    """The files of the job's data set, and how to read them."""
    return datasets.sources(wildcards.dataset)


def adjusted_sources(wildcards):
    """The same with `adjust_for`, for a job that holds confounders fixed."""
    return datasets.sources(wildcards.dataset, adjusted=True)


def result_folder(folder, *names):
    """Named outputs for a results folder with these tables.

    Its record outlasts the start of a rerun, which replaces the further files that it lists.
    """
    return tables(folder, *names) | {"record": update(f"{folder}/run.json")}


def captioned(path, subcategory):
    """List a file in `snakemake --report`, with the caption of its name in rules/captions."""
    name, folders = Path(path).stem, Path(path).relative_to(RESULTS).parts[:-1]
    has_caption = (ROOT / f"rules/captions/{name}.rst").exists()
    return report(
        path,
        caption=str(ROOT / f"rules/captions/{name if has_caption else 'other'}.rst"),
        category=folders[0],
        subcategory=subcategory,
        labels={"name": Path(*folders[1:], name).as_posix().removeprefix("figures/")},
    )


def figure(stem):
    """Named outputs for a figure and the table that it is drawn from."""
    name = Path(stem).name
    files = {f"{name}_{ending}": f"{stem}.{ending}" for ending in ("tsv", "pdf")}
    return files | {f"{name}_png": captioned(f"{stem}.png", "Figures")}


def tables(folder, *names):
    """Named outputs for the tables of a results folder."""
    return {name: f"{folder}/{name}.tsv" for name in names}


def threads_by_size(wildcards, input):
    """Small jobs take one core each, so that they run side by side."""
    # In a dry run the input may be yet to come, and threads cannot wait for it as resources do.
    is_large = all(Path(path).exists() for path in input) and megabytes(input) > 10
    return MOST_THREADS if is_large else 1


def threads_for_text(wildcards, input):
    """Of the readers only that of tables uses threads, and one thread can feed two."""
    text = [path for path in input if not {".h5ad", ".h5", ".mtx"} & set(Path(path).suffixes)]
    return min(threads_by_size(wildcards, text), 2)


def memory(per_input_mb, base=1000):
    """Megabytes, from the size of the input; each retry asks for more.

    Only screens are large enough to pass the first bound, and they are worked on in blocks.
    """

    def asked(wildcards, input, attempt):
        size = megabytes(input)
        return int(attempt * (base + min(per_input_mb * size, 16_000 + size / 4)))

    return asked


def memory_with_results(per_input_mb):
    """NEMπ's matrices are text or Parquet by their size, so no rule names them. They count too."""

    def asked(wildcards, input, attempt):
        folder = Path(DATASET.format(**wildcards), "nempi")
        names = ("gamma", "omega", "out_of_fold")
        beside = [path for name in names for path in folder.glob(f"{name}.*")]
        return memory(per_input_mb)(wildcards, [*input, *beside], attempt)

    return asked


def minutes(per_input_mb, base=10):
    return lambda wildcards, input, attempt: int(attempt * (base + per_input_mb * megabytes(input)))
