# Functions that name the inputs, outputs and parameters of particular rules.


def recipe_of(wildcards):
    return datasets.settings(wildcards.dataset, "nempi")["recipe"]


def outputs_of(rule, wildcards):
    return {name: path.format(**wildcards) for name, path in rule.output.items()}


def log_odds_if_read(wildcards):
    is_read = NempiSettings(**datasets.settings(wildcards.dataset, "nempi")).reads_log_odds
    return outputs_of(rules.compute_log_odds, wildcards) if is_read else {}


def normalised_if_shared(wildcards):
    """The others read NEMπ's normalised expression, unless that follows the paper's recipe."""
    is_shared = recipe_of(wildcards) == "default" and not sources(wildcards).get("discrete")
    is_shared &= not datasets.is_contrast(wildcards.dataset)
    return outputs_of(rules.normalise_dataset, wildcards) if is_shared else {}


def chosen_if_unnamed(wildcards):
    """The cohort's likely drivers stand in for its `genes`."""
    is_chosen = datasets.chooses_genes(wildcards.dataset)
    return {"chosen": CHOSEN_DRIVERS.format(**wildcards)} if is_chosen else {}


def shifts_of(wildcards):
    tables = expand(rules.score_shifts.output.shift, zip, **datasets.for_shift())
    return [path for path in tables if Path(path).is_relative_to(DATASET.format(**wildcards))]


def prior_files(wildcards):
    return datasets.priors(wildcards.dataset)


def screen_files(wildcards):
    """The priors, and the files that the settings of `screen` name."""
    chosen = datasets.settings(wildcards.dataset, "screen")
    named = {key: chosen[key] for key in ScreenSettings.FILES if chosen[key]}
    return prior_files(wildcards) | named


def pathway_inputs(dataset, collection):
    """Named inputs: a data set, a collection, and any given parameters."""
    return {
        "cohort": rules.ingest.output.cohort.format(dataset=dataset),
        "pathways": datasets.pathway_files(collection),
        "symbols": datasets.sources(dataset).get("symbols", []),
        "params": datasets.optional_file(dataset, "paradigm", "params"),
    }


def pathway_job(dataset, collection, stage, **chosen):
    """The parameters of a PARADIGM or SHIFT job."""
    chosen = datasets.settings(dataset, stage) | chosen
    return {
        "pathways": (datasets.collection(collection), collection),
        "sources": datasets.sources(dataset, adjusted=chosen.get("holds_confounders", False)),
        "states": datasets.settings(dataset, "discretise"),
        "settings": chosen,
    }


def shift_inputs(wildcards):
    name = wildcards.dataset
    if not datasets.is_regulon_shift(*wildcards):
        return normalised_if_shared(wildcards) | pathway_inputs(name, wildcards.collection)
    return normalised_if_shared(wildcards) | {
        "cohort": rules.ingest.output.cohort.format(dataset=name),
        "regulons": datasets.priors(name)["regulons"],
        "signalling": [
            file for path in datasets.signalling(name) for file in datasets.files_in(path)
        ],
    }


def shift_job(wildcards):
    name = wildcards.dataset
    if not datasets.is_regulon_shift(*wildcards):
        return pathway_job(*wildcards, "shift")
    # What the config sets for PARADIGM's evidence does not apply.
    chosen = {"regulons": datasets.priors(name)["regulons"], "params": None}
    return {
        "pathways": (datasets.signalling(name), wildcards.collection),
        "sources": adjusted_sources(wildcards),
        "states": {},
        "settings": datasets.settings(name, "shift") | chosen,
    }


def results_of(wildcards):
    """Whatever the stages make of this data set, but for the figures of SHIFT and `drivers`."""
    stages = [rules.nempi, rules.screen, rules.activity, rules.paradigm]
    if not datasets.sources(wildcards.dataset).get("discrete"):
        stages.append(rules.normalise)
    folder = Path(DATASET.format(**wildcards))
    paths = [str(path) for stage in stages for path in stage.input] + SHIFTS + VERDICTS
    return [path for path in paths if Path(path).is_relative_to(folder)] + comparison_of(wildcards)


def comparison_of(wildcards):
    """The report has the brief comparison, unless the config asks for the full one."""
    name = wildcards.dataset
    is_asked = name in datasets.for_nempi() and datasets.section(name, "baselines")
    return list(outputs_of(rules.compare_methods, wildcards).values()) if is_asked else []


def memory_to_ingest(wildcards, input, attempt):
    """A screen's .h5ad or Zarr is never in memory as a whole."""
    stored = set(datasets.files_read_in_blocks(wildcards.dataset))
    others = [path for path in input if path not in stored]
    in_blocks = min(30 * megabytes(stored), 1000) + 0.1 * megabytes(stored)
    return memory(30, base=1000 + in_blocks)(wildcards, others, attempt)


def of_each_shard(output):
    def files(wildcards):
        count = datasets.screen_shards(wildcards.dataset)
        shards = [f"{number + 1}_of_{count}" for number in range(count)]
        return expand(output, dataset=wildcards.dataset, shard=shards)

    return files


def shards_to_join(wildcards):
    """None if one job does it all."""
    if datasets.screen_shards(wildcards.dataset) == 1:
        return {}
    return {
        "plan": rules.plan_screen.output.plan.format(dataset=wildcards.dataset),
        "findings": rules.pool_screen.output.findings.format(dataset=wildcards.dataset),
        "shards": of_each_shard(rules.score_screen.output.scored)(wildcards),
    }


def screen_if_any(wildcards):
    """Of a screen whose listed pairs are tested, NEMπ must test all genes itself."""
    is_paired = screen_files(wildcards).keys() & {"pairs", "positions"}
    if is_paired or not datasets.is_screen(wildcards.dataset):
        return {}
    return {"screen": rules.fit_screen.output.results.format(dataset=wildcards.dataset)}


def groups_shown(wildcards):
    """The clinical columns that the config names for the data set."""
    compared = datasets.settings(wildcards.dataset, "associations")["associate"]
    return [*compared, *adjusted_sources(wildcards).get("adjust_for", ())]
