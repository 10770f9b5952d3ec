# Snakemake applies this profile by itself.
rerun-incomplete: true  # after an interruption, redo what was half written
show-failed-logs: true  # a failed job's message then stands near the end of the output
scheduler: greedy  # by priority, without starting a solver each time a job ends
