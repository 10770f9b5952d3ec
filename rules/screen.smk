# A screen's effects, responding cells and working guides.


SHARDS = f"{DATASET}/stages/screen"


wildcard_constraints:
    shard=r"\d+_of_\d+",


rule plan_screen:
    input:
        unpack(screen_files),
        cohort=rules.ingest.output.cohort,
    output:
        plan=temp(f"{SHARDS}/plan.pickle"),
    log:
        f"{DATASET}/logs/screen_plan.log",
    conda:
        ENVIRONMENT
    threads: threads_by_size
    resources:
        mem_mb=memory(0.1, base=2500),
        runtime=minutes(0.01),
    params:
        sources=adjusted_sources,
        settings=settings("screen"),
        code=code("plan_screen.py"),
    script:
        "../scripts/plan_screen.py"


rule measure_screen:
    input:
        plan=rules.plan_screen.output.plan,
        cohort=rules.ingest.output.cohort,
    output:
        measured=temp(f"{SHARDS}/measured_{{shard}}.pickle"),
    log:
        f"{DATASET}/logs/screen_measure_{{shard}}.log",
    conda:
        ENVIRONMENT
    threads: threads_by_size
    resources:
        mem_mb=memory(0.1, base=2500),
        runtime=minutes(0.01),
    params:
        code=code("measure_screen.py"),
    script:
        "../scripts/measure_screen.py"


rule pool_screen:
    input:
        plan=rules.plan_screen.output.plan,
        measured=of_each_shard(rules.measure_screen.output.measured),
    output:
        findings=temp(f"{SHARDS}/findings.pickle"),
        expected=temp(f"{SHARDS}/expected.pickle"),
    log:
        f"{DATASET}/logs/screen_pool.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(0.3, base=2500),
        runtime=minutes(0.01),
    params:
        code=code("pool_screen.py"),
    script:
        "../scripts/pool_screen.py"


rule score_screen:
    input:
        plan=rules.plan_screen.output.plan,
        expected=rules.pool_screen.output.expected,
        cohort=rules.ingest.output.cohort,
    output:
        scored=temp(f"{SHARDS}/scored_{{shard}}.pickle"),
    log:
        f"{DATASET}/logs/screen_score_{{shard}}.log",
    conda:
        ENVIRONMENT
    threads: threads_by_size
    resources:
        mem_mb=memory(0.1, base=2500),
        runtime=minutes(0.01),
    params:
        code=code("score_screen.py"),
    script:
        "../scripts/score_screen.py"


# Only the job can tell whether the data suit it, so its output is the folder as a whole.
rule fit_screen:
    input:
        unpack(screen_files),
        unpack(shards_to_join),
        cohort=rules.ingest.output.cohort,
    output:
        results=directory(f"{DATASET}/screen"),
        figures=directory(f"{DATASET}/figures/screen"),
    log:
        f"{DATASET}/logs/screen.log",
    conda:
        ENVIRONMENT
    threads: threads_by_size
    resources:
        mem_mb=memory(0.3, base=2500),
        runtime=minutes(0.01),
    params:
        sources=adjusted_sources,
        settings=settings("screen"),
        is_asked=lambda wildcards: datasets.asks_for_screen(wildcards.dataset),
        code=code("fit_screen.py"),
    script:
        "../scripts/fit_screen.py"


rule screen:
    input:
        expand(rules.fit_screen.output, dataset=datasets.for_screen()),
