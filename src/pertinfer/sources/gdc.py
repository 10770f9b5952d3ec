"""A project's open files from the GDC's API, laid out as its portal delivers them."""

import json
import logging
import re
import shutil
import tarfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from pertinfer.errors import examples
from pertinfer.io.tumours.gdc import OWN_SHEET
from pertinfer.progress import progress_bar
from pertinfer.results.tables import write_table
from pertinfer.sources.transfer import Client, Record, in_parallel, record, shown
from pertinfer.sources.verify import DownloadError, Expected, FaultyReplyError, mismatch

PAGE_SIZE = 500  # files that one search lists
BATCH_SIZE = 40  # files that come in one archive
_TYPES = {
    "expression": ("Gene Expression Quantification", "STAR - Counts"),
    "mutations": (
        "Masked Somatic Mutation",
        "Aliquot Ensemble Somatic Variant Merging and Masking",
    ),
}
_FIELDS = "file_id,file_name,md5sum,file_size,associated_entities.entity_submitter_id"
_PLAIN_NAME = re.compile(r"\w[\w.+-]*")


class Hit(NamedTuple):
    id: str
    name: str
    expected: Expected
    aliquots: str  # a MAF has a tumour and a normal

    @property
    def member(self) -> str:
        return f"{self.id}/{self.name}"


def data_release(client: Client) -> str | None:
    """Ask the server for its data release. Without an answer the files are still worth having."""
    try:
        with client.request("GET", client.address("gdc/status")) as reply:
            return str(json.loads(reply.content)["data_release"])
    except (DownloadError, ValueError, KeyError, TypeError):
        logging.getLogger(__name__).warning("The GDC did not name its data release.")
        return None


def fetch_projects(
    client: Client, projects: Sequence[str], data_type: str, folder: Path, release: str | None
) -> list[Record]:
    """Fill a folder, keeping the files in it that are verified, and write its sample sheet."""
    found = {hit: project for project in projects for hit in _search(client, project, data_type)}
    hits, title = list(found), f"{', '.join(projects)} {data_type}"
    address = client.address("gdc/data")
    listed = {hit.id for hit in hits}
    for withdrawn in (path for path in folder.glob("*/") if path.name not in listed):
        shutil.rmtree(withdrawn)
    for hit in hits:
        if (path := folder / hit.member).exists() and mismatch(path, hit.expected):
            path.unlink()
    pending = _absent(hits, folder)
    batches = [pending[start : start + BATCH_SIZE] for start in range(0, len(pending), BATCH_SIZE)]
    with progress_bar(title, len(hits), initial=len(hits) - len(pending), unit=" files") as bar:

        def fetch(batch: list[Hit]) -> None:
            client.persist(partial(_fetch_batch, client, address, batch, folder), address)
            bar.update(len(batch))

        in_parallel(fetch, batches)
    rows = [(hit.id, hit.name, hit.aliquots, found[hit], release or "") for hit in hits]
    columns = ["File ID", "File Name", "Sample ID", "Project ID", "Data Release"]
    write_table(pd.DataFrame(rows, columns=columns), folder / OWN_SHEET)
    return [
        record(folder / hit.member, f"{address}/{hit.id}") | {"md5": hit.expected.md5}
        for hit in hits
    ]


def recorded_queries(client: Client, projects: Sequence[str], data_type: str) -> list[Record]:
    """Return the searches that list the files, as they are sent but for each page's offset."""
    address = shown(client.address("gdc/files"))
    return [
        {"method": "POST", "address": address, "body": _query(project, data_type)}
        for project in projects
    ]


def _query(project: str, data_type: str) -> dict[str, Any]:
    kind, workflow = _TYPES[data_type]
    conditions = {
        "cases.project.project_id": project,
        "data_type": kind,
        "analysis.workflow_type": workflow,
        "access": "open",
    }
    return {
        "filters": _filters(conditions),
        "fields": _FIELDS,
        "format": "JSON",
        "size": PAGE_SIZE,
        "sort": "file_id:asc",
    }


def _search(client: Client, project: str, data_type: str) -> list[Hit]:
    kind, workflow = _TYPES[data_type]
    address, query = client.address("gdc/files"), _query(project, data_type)

    def all_pages() -> list[Hit]:
        hits, total = _page(client, address, query | {"from": 0})
        if not total:
            raise DownloadError(
                f"lists no open '{kind}' files of '{workflow}' for {project}, "
                f"so this data type may have been withdrawn{_on_offer(client, address, project)}"
            )
        while len(hits) < total and (
            more := _page(client, address, query | {"from": len(hits)})[0]
        ):
            hits += more
        if (distinct := len({hit.id for hit in hits})) != total:
            raise FaultyReplyError(f"listed {distinct:,} of its {total:,} files")
        return hits

    return client.persist(all_pages, address)


def _filters(conditions: dict[str, str]) -> dict[str, Any]:
    each = [
        {"op": "in", "content": {"field": field, "value": [value]}}
        for field, value in conditions.items()
    ]
    return {"op": "and", "content": each}


def _on_offer(client: Client, address: str, project: str) -> str:
    """Return the end of a message: the project's open data, or else the projects that have any."""
    of_project = {"data types": "data_type", "workflows": "analysis.workflow_type"}
    questions: tuple[tuple[dict[str, str], dict[str, str]], ...] = (
        ({"cases.project.project_id": project}, of_project),
        ({}, {"projects": "cases.project.project_id"}),
    )
    for conditions, facets in questions:
        filters = _filters(conditions | {"access": "open"})
        query = {"filters": filters, "facets": ",".join(facets.values()), "size": 0}
        try:
            with client.request("POST", address, json=query) as reply:
                counts = json.loads(reply.content)["data"]["aggregations"]
            offers = [
                f"the {name} {examples(sorted(bucket['key'] for bucket in buckets), 100)}"
                for name, field in facets.items()
                if (buckets := counts[field]["buckets"])
            ]
        except (DownloadError, ValueError, KeyError, TypeError):
            break
        if offers:
            return f". It offers {' and '.join(offers)}"
    return ""


def _page(client: Client, address: str, query: dict[str, Any]) -> tuple[list[Hit], int]:
    with client.request("POST", address, json=query) as reply:
        content = reply.content
    try:
        data = json.loads(content)["data"]
        return [_hit(hit) for hit in data["hits"]], int(data["pagination"]["total"])
    except (ValueError, KeyError, TypeError):
        raise FaultyReplyError("sent an error page, not a list of files") from None


def _hit(fields: dict[str, Any]) -> Hit:
    for name in (fields["file_id"], fields["file_name"]):
        if not _PLAIN_NAME.fullmatch(name):
            raise DownloadError(f"lists {name!r}, which is not a plain file name")
    aliquots = sorted(entity["entity_submitter_id"] for entity in fields["associated_entities"])
    expected = Expected(int(fields["file_size"]), fields["md5sum"])
    return Hit(fields["file_id"], fields["file_name"], expected, ", ".join(aliquots))


def _absent(hits: list[Hit], folder: Path) -> list[Hit]:
    return [hit for hit in hits if not (folder / hit.member).exists()]


def _fetch_batch(client: Client, address: str, batch: list[Hit], folder: Path) -> None:
    if not (wanted := {hit.member: hit for hit in _absent(batch, folder)}):
        return
    problems = []
    with client.request(
        "POST", address, json={"ids": [hit.id for hit in wanted.values()]}
    ) as reply:
        # One id gives the bare file. A compressed MAF begins as an archive does, so count the ids.
        if len(wanted) == 1:
            (hit,) = wanted.values()
            problems.append(_keep(reply.raw, hit, folder))
        else:
            try:
                with tarfile.open(fileobj=reply.raw, mode="r|*") as archive:
                    for member in archive:
                        # Only what the search listed is written, and to the path made from that.
                        if member.isfile() and member.name in wanted:
                            stream = archive.extractfile(member)
                            problems.append(_keep(stream, wanted[member.name], folder))
            except tarfile.TarError:
                problems.append("sent an error page or a damaged archive")
    if absent := _absent(batch, folder):
        raise FaultyReplyError(next(filter(None, problems), f"did not send {absent[0].member}"))


def _keep(stream: Any, hit: Hit, folder: Path) -> str | None:
    """Store a file if it is the one that was listed, or else say how it differs."""
    unverified = folder / hit.id / ".part"
    unverified.parent.mkdir(exist_ok=True)
    with unverified.open("wb") as file:
        shutil.copyfileobj(stream, file)
    if problem := mismatch(unverified, hit.expected):
        return f"sent {hit.name}, which {problem}"
    unverified.replace(folder / hit.member)
    return None
