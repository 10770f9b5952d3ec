# The NEMπ paper's simulations. A job is a few runs of every cell of a study's grid.


NEMPI_PAPER = f"{RESULTS}/nempi_paper"
SIMULATION_STUDIES = {
    "fig3": "unlabelled",
    "fig4": "wrong",
    "fig5": "unknown",
    "figS1": "unlabelled",
    "figS2": "unlabelled",
    "figS3": "unlabelled",
    "figS4": "unlabelled",
    "figS5": "fewer_samples",
    "figS6": "fewest_samples",
}
SCHEMES = ("fig1", "fig2")
RUNS = range(1, config["nempi_paper"]["runs"] + 1)

# Each NEMπ estimator has jobs of its own, so that listing another reuses the baselines' runs.
METHOD_GROUPS = {}
for method in config["nempi_paper"]["methods"]:
    group_name = method if method.startswith("nempi_") else "baselines"
    METHOD_GROUPS.setdefault(group_name, []).append(method)


rule run_simulation:
    output:
        scores=f"{NEMPI_PAPER}/runs/{{study}}/{{methods}}/{{first}}-{{last}}.tsv",
    log:
        f"{NEMPI_PAPER}/logs/{{study}}/{{methods}}/{{first}}-{{last}}.log",
    wildcard_constraints:
        study="|".join(config["nempi_paper"]["simulations"]),
        first=r"\d+",
        last=r"\d+",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=1000,
        runtime=12 * RUNS_PER_JOB,
    params:
        grid=lambda wildcards: config["nempi_paper"]["simulations"][wildcards.study],
        methods=lambda wildcards: METHOD_GROUPS[wildcards.methods],
        seed=config["seed"],
        code=code("papers/run_simulation.py"),
    script:
        "../../scripts/papers/run_simulation.py"


SIMULATION_RUNS = in_batches(rules.run_simulation.output.scores)


rule plot_simulation:
    input:
        runs=lambda wildcards: expand(
            SIMULATION_RUNS, study=SIMULATION_STUDIES[wildcards.name], methods=list(METHOD_GROUPS)
        ),
    output:
        **{end: f"{NEMPI_PAPER}/{{name}}.{end}" for end in ("tsv", "pdf", "png")},
        **{f"fair_{end}": f"{NEMPI_PAPER}/{{name}}_fair.{end}" for end in ("tsv", "pdf", "png")},
    log:
        f"{NEMPI_PAPER}/logs/{{name}}.log",
    wildcard_constraints:
        name="|".join(SIMULATION_STUDIES),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        code=code("papers/plot_simulation.py"),
    script:
        "../../scripts/papers/plot_simulation.py"


rule plot_schemes:
    output:
        **figure(f"{NEMPI_PAPER}/fig1"),
        **figure(f"{NEMPI_PAPER}/fig2"),
    log:
        f"{NEMPI_PAPER}/logs/schemes.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        seed=config["seed"],
        code=code("papers/plot_schemes.py"),
    script:
        "../../scripts/papers/plot_schemes.py"


SIMULATION_FIGURES = {name: list(figure(f"{NEMPI_PAPER}/{name}").values()) for name in SCHEMES} | {
    name: expand(rules.plot_simulation.output, name=name) for name in SIMULATION_STUDIES
}

for target, files in SIMULATION_FIGURES.items():

    rule:
        name:
            target
        input:
            files,


rule nempi_simulations:
    input:
        list(SIMULATION_FIGURES.values()),
