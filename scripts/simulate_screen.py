from pathlib import Path

from pertinfer.studies.simulate_screen import GUIDED, screen_priors, simulate_screen
from pertinfer.workflow.job import job

with job(snakemake):
    seed, path = snakemake.params.seed, Path(snakemake.output.screen)
    screen = simulate_screen(GUIDED, seed)
    screen_priors(screen.var, seed).write(path.parent / "screen_priors")
    screen.write_h5ad(path)
