# snakemake --profile profiles/slurm. See docs/clusters.md.
executor: slurm
jobs: 100        # in the queue at once
cores: 8         # the most that one job asks for
local-cores: 2   # downloads, on the submit host
retries: 2       # the second try gets twice the memory and time, the third three times
keep-going: true
latency-wait: 60  # seconds for a shared file system to show a new file

# Only for rules without figures of their own. Add slurm_partition and slurm_account here.
default-resources:
  mem_mb: 2000 * attempt
  runtime: 30 * attempt
  turns: 1

# The plugin runs a group's jobs one after another. Saying so makes the group ask for the sum of
# their times and the most memory of any, instead of the reverse.
resources:
  turns: 1
set-resource-scopes:
  turns: local

# Small jobs share an allocation. No job of a group reads another's output, so that the size of
# every input is known on submission.
groups:
  simulate_tumours: simulate
  simulate_screen: simulate
  normalise_dataset: prepare
  plot_shifts: plot
  plot_drivers: plot
  plot_simulation: plot_simulations
  plot_schemes: plot_simulations
  run_simulation: simulations
group-components:
  simulate: 2
  prepare: 4
  plot: 8
  plot_simulations: 8
  simulations: 8
