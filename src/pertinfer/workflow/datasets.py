"""What a checked config says of each data set: its files, its settings and its analyses."""

import re
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any

from pertinfer.data.inputs import FILE_KEYS, Inputs, is_store
from pertinfer.data.types import FOLD_CHANGE
from pertinfer.errors import InputError
from pertinfer.settings import STAGES
from pertinfer.sources.catalogue import (
    COLLECTIONS,
    REFERENCES,
    Download,
    address_of,
    with_downloads,
)
from pertinfer.workflow.config import SIMULATED, Config, collections_in
from pertinfer.workflow.sizes import megabytes

REGULON_SHIFT = "regulons"  # in the place of a collection: SHIFT on activities
_INPUT_KEYS = [field.name for field in fields(Inputs)]
_PUBLIC_PRIORS = {"regulons": "collectri", "footprints": "progeny", "signalling": "omnipath"}
_SIMULATED_PRIORS = {"tumours": "tumour_priors", "screen": "screen_priors"}
_MEGABYTES_PER_SHARD = 2000
_CELL_SUFFIXES = {".h5ad", ".h5mu", ".h5", ".mtx"}


@dataclass(frozen=True)
class Datasets:
    config: Config
    root: Path  # the folder of the Snakefile

    SIMULATED_TUMOURS = ("expression", "copy_number", "mutations", "labels", "clinical")

    def entry(self, name: str) -> Config:
        """A data set's keys, with the paths of its downloads and without those set to null."""
        entry = with_downloads(self.config["datasets"][name])
        return {key: self._located(value) for key, value in entry.items()}

    def is_simulated(self, name: str) -> bool:
        return "simulate" in self.entry(name) or self.entry(name).get("simulated", False)

    def sources(self, name: str, adjusted: bool = False) -> Config:
        """The files of a data set, and how to read them.

        Only `adjusted` jobs get `adjust_for`, so that a change of it reruns no others.
        """
        entry = self.entry(name)
        if "simulate" in entry:
            folder = f"{self.config['results']}/{name}/simulated"
            tumours = {key: f"{folder}/{key}.tsv" for key in self.SIMULATED_TUMOURS}
            screen = {"expression": f"{folder}/screen.h5ad"}
            entry = (screen if entry["simulate"] == "screen" else tumours) | entry
        keys = (key for key in _INPUT_KEYS if adjusted or key != "adjust_for")
        return {key: entry[key] for key in keys if key in entry}

    def input_files(self, name: str) -> list[str]:
        sources = self.sources(name)
        paths = [path for key in FILE_KEYS for path in _listed(sources.get(key))]
        return [file for path in paths for file in self.files_in(path)]

    def section(self, name: str, section: str) -> Config:
        """What the config sets in a top-level section, under the data set's own of that name."""
        return self.config.get(section, {}) | self.entry(name).get(section, {})

    def settings(self, name: str, stage: str) -> Config:
        """A stage's settings for a data set, with their defaults, as plain values for `params`."""
        shared = {"seed": self.config["seed"], "genes": self.genes(name)}
        if stage == "nempi":
            shared |= self.section(name, "preprocess")
        elif stage == "shift":
            shared["params"] = self.section(name, "paradigm").get("params")
        given = shared | self.section(name, stage)
        if stage in ("activity", "screen"):
            given |= {"regulons": None, "footprints": None} | self.priors(name)
        return {field.name: given.get(field.name, field.default) for field in fields(STAGES[stage])}

    def priors(self, name: str) -> dict[str, str]:
        """The files of a data set's `regulons` and `footprints`, if it has them."""
        chosen = {key: self._prior(name, key) for key in ("regulons", "footprints")}
        return {key: self._prior_file(value) for key, value in chosen.items() if value}

    def signalling(self, name: str) -> list[str]:
        """The network of SHIFT on activities: OmniPath with CollecTRI, or else the collections."""
        is_public = self._prior(name, "regulons") == _PUBLIC_PRIORS["regulons"]
        usual = [_PUBLIC_PRIORS["signalling"]] if is_public else self.entry(name).get("pathways")
        return [
            self.collection(one) if one in collections_in(self.config) else self._prior_file(one)
            for one in _listed(self._chosen_priors(name).get("signalling", usual))
        ]

    def _chosen_priors(self, name: str) -> Config:
        """A null among them asks for none. The top-level section is not for simulated genes."""
        entry, own = self.entry(name), self.config["datasets"][name]
        section = (
            entry.get("activity", {}) if "simulate" in entry else self.section(name, "activity")
        )
        return section | {key: own[key] for key in _PUBLIC_PRIORS if key in own}

    def _prior(self, name: str, key: str) -> str | None:
        entry, chosen = self.entry(name), self._chosen_priors(name)
        if key in chosen:
            return chosen[key]
        if kind := _SIMULATED_PRIORS.get(entry.get("simulate", "")):
            return f"{self.config['results']}/{name}/simulated/{kind}/{key}.tsv"
        # As in the command, contrasts without any prior get both public ones.
        is_bare = self.is_contrast(name) and not (
            chosen.get("regulons") or chosen.get("footprints")
        )
        return _PUBLIC_PRIORS[key] if is_bare or self._fetches_tumours(name) else None

    def _prior_file(self, value: str) -> str:
        return self.reference(value) if value in _PUBLIC_PRIORS.values() else value

    def _fetches_tumours(self, name: str) -> bool:
        """A TCGA data set whose expression comes from a server needs the network anyway."""
        entry = with_downloads(self.config["datasets"][name])
        if "tcga" not in entry or not isinstance(download := entry["expression"], Download):
            return False
        part = "gdc" if download.recipe == "gdc" else download.parts[0]
        return "://" in address_of(part, self.config["downloads"]["addresses"])

    def is_contrast(self, name: str) -> bool:
        return self.entry(name).get("scale") == FOLD_CHANGE

    def is_screen(self, name: str) -> bool:
        sources = self.sources(name)
        if "assay" in sources or self.is_contrast(name):
            return sources.get("assay") == "single-cell"
        files = self.files_in(sources["expression"])
        return is_store(Path(sources["expression"])) or any(
            _CELL_SUFFIXES & set(Path(file.lower()).suffixes) for file in files
        )

    def asks_for_screen(self, name: str) -> bool:
        return bool(self.section(name, "screen").keys() - {"shards"} or self.priors(name))

    def screen_shards(self, name: str) -> int:
        """By default from the size of a local file. A download's is unknown at the first run."""
        source = with_downloads(self.config["datasets"][name]).get("expression")
        size = megabytes([source]) if isinstance(source, str) and Path(source).exists() else 0
        return self.section(name, "screen").get("shards", 1 + int(size // _MEGABYTES_PER_SHARD))

    def files_read_in_blocks(self, name: str) -> list[str]:
        path = Path(self.sources(name)["expression"])
        return self.files_in(str(path)) if is_store(path) and self.is_screen(name) else []

    def optional_file(self, name: str, section: str, key: str) -> list[str]:
        return _listed(self.section(name, section).get(key))

    def genes(self, name: str) -> list[str] | None:
        """The P-genes; None stands for every labelled gene."""
        genes = self.entry(name).get("genes", "all")
        return None if genes == "all" else genes

    def collection(self, name: str) -> str:
        """The file or folder of a collection of pathways."""
        bundled = {SIMULATED: str(self.root / "resources/simulated_pathways")}
        return self._located((bundled | COLLECTIONS | self.config["pathways"])[name])

    def pathway_files(self, collection: str) -> list[str]:
        return self.files_in(self.collection(collection))

    def reference(self, name: str) -> str:
        """The file of one of `REFERENCES`; fetched on demand."""
        return self._located(REFERENCES[name])

    def with_expression(self) -> list[str]:
        """The analysed data sets but those of contrasts, which only `activity` takes."""
        return [name for name in self.config["analyse"] if not self.is_contrast(name)]

    def for_screen(self) -> list[str]:
        return [name for name in self.with_expression() if self.is_screen(name)]

    def for_activity(self) -> list[str]:
        """The analysed data sets with priors and continuous values of bulk samples."""
        return [
            name
            for name in self.config["analyse"]
            if self.priors(name) and not (self.is_screen(name) or self.entry(name).get("discrete"))
        ]

    def for_regulon_shift(self) -> list[str]:
        """Those of them that have regulons, genes and their mutations."""
        names = [name for name in self.for_activity() if not self.is_contrast(name)]
        return [
            name for name in names if "regulons" in self.priors(name) and self._has_mutations(name)
        ]

    def is_regulon_shift(self, name: str, collection: str) -> bool:
        return collection == REGULON_SHIFT and name in self.for_regulon_shift()

    def check_folders(self) -> None:
        """A collection's name becomes a folder, which a stage of the data set may need itself."""
        stages = {
            "activity": self.for_activity(),
            "screen": self.for_screen(),
            "drivers": self.for_drivers(),
            REGULON_SHIFT: self.for_regulon_shift(),
        }
        for name, collection in self._pairs():
            if name in stages.get(collection, ()):
                raise InputError(
                    f"Config, datasets.{name}.pathways: other results have a folder named "
                    f"{collection!r}. Give the collection another name."
                )

    def for_nempi(self) -> list[str]:
        """The analysed data sets that have P-genes."""
        return [name for name in self.with_expression() if self._has_genes(name)]

    def for_drivers(self) -> list[str]:
        """The analysed data sets of bulk samples with continuous values and mutation calls."""

        def has_calls(sources: Config) -> bool:
            in_study = any(Path(sources["expression"]).glob("meta_mutations*.txt"))
            return ("mutations" in sources or in_study) and not sources.get("discrete")

        names = self.with_expression()
        return [
            name for name in names if has_calls(self.sources(name)) and not self.is_screen(name)
        ]

    def chooses_genes(self, name: str) -> bool:
        """Whether the cohort's likely drivers stand in for `genes`."""
        return "genes" not in self.entry(name) and name in self.for_drivers()

    def _has_genes(self, name: str) -> bool:
        return "genes" in self.entry(name) or self.chooses_genes(name)

    def for_paradigm(self) -> dict[str, list[str]]:
        """The wildcards of every pair of an analysed data set and one of its collections."""
        return _wildcards(self._pairs())

    def for_associations(self) -> dict[str, list[str]]:
        """Those of PARADIGM's wildcards whose data sets have something to compare pathways with."""
        return _wildcards([pair for pair in self._pairs() if self._has_variables(pair[0])])

    def for_shift(self) -> dict[str, list[str]]:
        """SHIFT on activities first, and then PARADIGM's wildcards with genes and mutations."""
        pairs = [(name, REGULON_SHIFT) for name in self.for_regulon_shift()]
        return _wildcards(pairs + [pair for pair in self._pairs() if self._has_mutations(pair[0])])

    def _pairs(self) -> list[tuple[str, str]]:
        names = self.with_expression()
        return [(name, one) for name in names for one in self.entry(name).get("pathways", [])]

    def _has_variables(self, name: str) -> bool:
        has_table = not {"clinical", "samples"}.isdisjoint(self.sources(name))
        is_asked = self.section(name, "associations") or self.genes(name) or has_table
        return bool(is_asked or self.chooses_genes(name)) and not self.is_screen(name)

    def _has_mutations(self, name: str) -> bool:
        sources = self.sources(name)
        is_study = any(Path(sources["expression"]).glob("meta_*.txt"))  # cBioPortal's has its own
        has_labels = is_study or not {"mutations", "labels", "label_column"}.isdisjoint(sources)
        return has_labels and self._has_genes(name)

    @cached_property
    def downloads(self) -> dict[str, tuple[Download, list[str]]]:
        """By path, every download that a rule may ask for, and the config keys that replace it."""
        named: list[tuple[str, Any]] = [
            *((f"references.{name}", item) for name, item in REFERENCES.items()),
            *((f"pathways.{name}", item) for name, item in COLLECTIONS.items()),
        ]
        for name, entry in self.config["datasets"].items():
            for key, value in with_downloads(entry).items():
                items = [item for item in _listed(value) if item not in REFERENCES.values()]
                named += [(f"datasets.{name}.{key}", item) for item in items]
        found: dict[str, tuple[Download, list[str]]] = {}
        for key, item in named:
            if isinstance(item, Download):
                found.setdefault(self._in_downloads(item.target), (item, []))[1].append(key)
        return found

    def missing_downloads(self, folders: bool) -> str:
        """A pattern for the files or folders not yet in the download folder, relative to it."""
        targets = [
            re.escape(item.target)
            for path, (item, _) in self.downloads.items()
            if item.is_folder == folders and not Path(path).exists()
        ]
        return "|".join(targets) or "(?!)"

    def needed_downloads(self) -> list[str]:
        """What the analysed data sets and their collections and priors need."""
        paths = [path for name in self.config["analyse"] for path in self.input_files(name)]
        paths += map(self.collection, self.for_paradigm()["collection"])
        for name in (*self.for_activity(), *self.for_screen()):
            paths += self.priors(name).values()
        paths += [path for name in self.for_regulon_shift() for path in self.signalling(name)]
        return [path for path in dict.fromkeys(paths) if path in self.downloads]

    def _in_downloads(self, target: str) -> str:
        return str(Path(self.config["downloads"]["folder"], target))

    def _located(self, value: Any) -> Any:
        """The path in place of a download, unless it is a reference that the user has replaced."""
        if isinstance(value, list):
            return [self._located(item) for item in value]
        if not isinstance(value, Download):
            return value
        local = {REFERENCES[name]: path for name, path in self.config["references"].items()}
        return local.get(value, self._in_downloads(value.target))

    def files_in(self, path: str) -> list[str]:
        """A user's folder stands for its files, since editing one does not touch the folder."""
        if path in self.downloads:
            return [path]
        return sorted(str(file) for file in Path(path).rglob("[!.]*") if file.is_file()) or [path]


def _listed(value: Any) -> list[Any]:
    return [] if value is None else value if isinstance(value, list) else [value]


def _wildcards(pairs: list[tuple[str, str]]) -> dict[str, list[str]]:
    return {"dataset": [pair[0] for pair in pairs], "collection": [pair[1] for pair in pairs]}
