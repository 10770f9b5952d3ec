from pathlib import Path

from pertinfer.steps.report import run_report
from pertinfer.workflow.job import job

with job(snakemake):
    files = [Path(path) for path in snakemake.input.results]
    # The stage `screen` is a folder, which has a record unless the stage was skipped.
    files += [record for path in files for record in path.glob("run.json")]
    run_report(Path(snakemake.output.page).parent, files, snakemake.params.groups)
