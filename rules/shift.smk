# PARADIGM-SHIFT on each collection, and SHIFT on activities as the collection `regulons`.


SHIFT = f"{DATASET}/shift/{{collection}}"
SHIFT_TABLES = ("shift", "scores", "background", "neighbourhoods", "activities", "params")


rule score_shifts:
    input:
        unpack(shift_inputs),
        unpack(chosen_if_unnamed),
    output:
        **result_folder(SHIFT, *SHIFT_TABLES),
    log:
        f"{DATASET}/logs/shift_{{collection}}.log",
    priority: 1  # long, so it should not be left to run alone at the end
    conda:
        ENVIRONMENT
    threads: threads_by_size
    resources:
        mem_mb=memory(4, base=2000),
        runtime=minutes(0.2, base=30),
    params:
        job=shift_job,
        code=code("score_shifts.py"),
    script:
        "../scripts/score_shifts.py"


SHIFTS = expand(rules.score_shifts.output, zip, **datasets.for_shift())
