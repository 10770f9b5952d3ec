"""Make a download: gather it out of sight, record it, and give it its name in one step."""

import fcntl
import json
import logging
import os
import shutil
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import yaml

from pertinfer.bundled import workflow_folder
from pertinfer.errors import InputError, writing
from pertinfer.sources.catalogue import JOINS, REFERENCES, Download
from pertinfer.sources.transfer import Client, Record, in_parallel
from pertinfer.sources.verify import DownloadError

logger = logging.getLogger(__name__)

# The option that replaces each reference that a command may download.
_OPTIONS = {
    "gencode": "gene-map",
    "collectri": "regulons",
    "progeny": "footprints",
    "omnipath": "pathways",
}


def obtain(download: Download, settings: Mapping[str, Any], replaced_by: Sequence[str]) -> Path:
    """Download once and return the path. `replaced_by` are the settings that take a local file."""
    target = Path(settings["folder"], download.target)
    if target.exists():
        return target
    target.parent.mkdir(parents=True, exist_ok=True)
    with target.with_name(f".{target.name}.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # another analysis may be fetching the same
        try:
            if not target.exists():
                with writing(target):
                    _make(download, Client(settings), target)
        except DownloadError as error:
            keys = " or ".join(f"`{key}`" for key in replaced_by)
            raise InputError(
                f"Cannot download {download.target}: {error}. "
                f"Run again to resume, or give a local copy as {keys}."
            ) from None
    return target


def default_reference(name: str) -> Path:
    """Return one of `REFERENCES`, downloaded once into the user's cache."""
    config = yaml.safe_load((workflow_folder() / "config/sources.yaml").read_text(encoding="utf-8"))
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "pertinfer")
    settings = config["downloads"] | {"folder": os.environ.get("PERTINFER_DOWNLOADS") or cache}
    download, option = REFERENCES[name], _OPTIONS[name]
    if mirror := os.environ.get(f"PERTINFER_{option.upper().replace('-', '_')}"):
        settings["addresses"] = {download.parts[0]: mirror}
    return obtain(download, settings, [f"--{option}"])


def _make(download: Download, client: Client, target: Path) -> None:
    # It outlives a failure, so that the next run needs only the rest.
    staging = target.with_name(f".{target.name}.partial")
    staging.mkdir(exist_ok=True)
    made, record = _gather(download, client, staging)
    time = datetime.now(UTC).isoformat(timespec="seconds")
    text = json.dumps({"downloaded": time, **record}, indent=1)
    target.with_name(f"{target.name}.json").write_text(f"{text}\n", encoding="utf-8")
    made.replace(target)
    shutil.rmtree(staging, ignore_errors=True)
    logger.info("made %s from %d verified files", target, len(record["files"]))


def _gather(download: Download, client: Client, staging: Path) -> tuple[Path, Record]:
    """Return what is made, and what its record says beside the time."""
    if download.recipe == "gdc":
        from pertinfer.sources.gdc import data_release, fetch_projects, recorded_queries

        *projects, data_type = download.parts
        release = data_release(client)
        files = fetch_projects(client, projects, data_type, staging, release)
        queries = recorded_queries(client, projects, data_type)
        return staging, {"data_release": release, "queries": queries, "files": files}
    is_join = download.recipe in JOINS

    def fetch(name: str) -> tuple[Path, Record]:
        # Projects' files may have one name.
        folder = staging / Path(name).parent if is_join else staging
        folder.mkdir(parents=True, exist_ok=True)
        return folder / Path(name).name, client.fetch(name, folder)

    fetched = in_parallel(fetch, download.parts)
    parts, files = [path for path, _ in fetched], [file for _, file in fetched]
    if download.recipe == "file":
        return parts[0], {"files": files}
    from pertinfer.sources import convert, joins  # most downloads can do without pandas

    made = staging / "converted"
    shutil.rmtree(made, ignore_errors=True)
    try:
        getattr(joins if is_join else convert, download.recipe)(made, *parts)
    except (DownloadError, ValueError, KeyError) as error:
        shutil.rmtree(staging)  # kept, the wrong files would fail every later run too
        raise DownloadError(f"{files[-1]['address']} has another layout ({error})") from None
    return made, {"files": files}
