"""Fetch one file from a server, a mirror or a local path."""

import logging
import os
import re
import shutil
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

import requests
import urllib3
from requests.adapters import HTTPAdapter

from pertinfer import __version__
from pertinfer.progress import progress_bar
from pertinfer.sources.catalogue import address_of
from pertinfer.sources.verify import DownloadError, Expected, FaultyReplyError, checksum, verify

Record = dict[str, Any]
_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_CONNECTIONS = 4  # to one server at a time
_BUSY = (408, 429, 500, 502, 503, 504)  # statuses after which a request is sent again
_BLOCK_BYTES = 1 << 20  # that are received at once
_LONGEST_WAIT = 300  # seconds, however long a server's Retry-After is
# The parameters that choose content at OmniPath and Zenodo. Any other may be a mirror's secret.
_CONTENT_PARAMETERS = re.compile(
    r"databases|datasets|resources|sources|targets|partners|proteins|organisms|license|fields"
    r"|genesymbols|format|header|limit|types|entity_types|directed|signed|loops|extra_attrs"
    r"|source_target|(dorothea|tfregulons)_(levels|methods)|download|version"
)

logger = logging.getLogger(__name__)
# Its warning of each retry shows the query of the address, which may be a mirror's secret.
logging.getLogger("urllib3.connectionpool").setLevel(logging.ERROR)


def in_parallel(fetch: Callable[[_Item], _Result], items: Iterable[_Item]) -> list[_Result]:
    with ThreadPoolExecutor(_CONNECTIONS) as pool:
        return list(pool.map(fetch, items))


def shown(address: str) -> str:
    """Remove a mirror's password and signed query, which belong in no message or record."""
    return re.sub(r"(?<=://)[^/]*@|\?.*", "", address)


def _with_query(address: str) -> str:
    """Show an address with the parameters that chose its content. Any other stands as `...`."""
    query = urlsplit(address).query if "://" in address else ""
    kept = [
        part if _CONTENT_PARAMETERS.fullmatch(part.partition("=")[0]) else "..."
        for part in query.split("&")
    ]
    return f"{shown(address)}?{'&'.join(kept)}" if query else shown(address)


def record(path: Path, address: str) -> Record:
    size, sha256 = path.stat().st_size, checksum(path, "sha256")
    return {"name": path.name, "address": _with_query(address), "size": size, "sha256": sha256}


class _Retry(urllib3.Retry):
    """Says why a download stands still. A Retry-After that is no time gets the usual pause."""

    def parse_retry_after(self, retry_after: str) -> float:
        try:
            seconds = super().parse_retry_after(retry_after)
        except urllib3.exceptions.InvalidHeader:
            return 0
        logger.warning("The server is busy; waiting %.0f s, as it asks.", seconds)
        return seconds


@dataclass(frozen=True)
class Client:
    settings: Mapping[str, Any]  # the config's `downloads`

    def address(self, name: str) -> str:
        return address_of(name, self.settings["addresses"])

    def fetch(self, name: str, folder: Path) -> Record:
        """Put server/path into a folder under its own name, unless it is there from before."""
        address, target = self.address(name), folder / Path(name).name
        known = (self.settings["expected"] or {}).get(target.name)
        partial = folder / f".{target.name}.part"

        def attempt() -> None:
            if "://" in address:
                self._receive(address, partial)
            else:
                _copy(address, partial)
            try:
                verify(partial, target.name, Expected(**known or {}))
            except DownloadError:
                partial.unlink()
                raise
            partial.replace(target)

        if not target.exists():
            self.persist(attempt, address)
        return record(target, address)

    def persist(self, attempt: Callable[[], _Result], address: str) -> _Result:
        """Try again after a faulty reply. The error that ends it names the address."""
        retries, failures = self.settings["retries"] if "://" in address else 0, 0
        while True:
            try:
                return attempt()
            except DownloadError as error:
                message = f"{shown(address)} {error}"
                if failures == retries or not isinstance(error, FaultyReplyError):
                    raise DownloadError(message) from None
                logger.warning("%s; trying again", message)
                time.sleep(self.settings["pause"] * 2**failures)
                failures += 1

    @contextmanager
    def request(self, method: str, address: str, **options: Any) -> Iterator[requests.Response]:
        """Open a reply. urllib3 retries until one begins, and `persist` handles later faults."""
        retry = _Retry(
            total=self.settings["retries"],
            backoff_factor=self.settings["pause"],
            status_forcelist=_BUSY,
            allowed_methods=None,
            raise_on_status=False,
            retry_after_max=_LONGEST_WAIT,
        )
        with requests.Session() as session:
            # Zenodo refuses the User-Agent of `requests`.
            session.headers["User-Agent"] = f"pertinfer/{__version__}"
            session.headers["Accept-Encoding"] = "identity"  # sizes and ranges count stored bytes
            for scheme in ("http://", "https://"):
                session.mount(scheme, HTTPAdapter(max_retries=retry))
            try:
                reply = session.request(
                    method, address, stream=True, timeout=self.settings["timeout"], **options
                )
            except requests.RequestException as error:
                raise DownloadError(f"cannot be reached ({type(error).__name__})") from None
            with reply:
                if not reply.ok and reply.status_code != HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
                    raise DownloadError(f"was refused with status {reply.status_code}")
                try:
                    yield reply
                except (requests.RequestException, urllib3.exceptions.HTTPError):
                    raise FaultyReplyError("broke off half-way") from None

    def _receive(self, address: str, partial: Path) -> None:
        """Continue `partial` if the server can tell that the file has not changed since."""
        version = partial.with_suffix(".version")
        done = partial.stat().st_size if partial.exists() and version.exists() else 0
        headers = {"Range": f"bytes={done}-", "If-Range": version.read_text()} if done else {}
        with self.request("GET", address, headers=headers) as reply:
            if reply.status_code == HTTPStatus.OK:
                done = 0
                partial.write_bytes(b"")
                _note_version(reply, version)
            elif not reply.headers.get("Content-Range", "").startswith(f"bytes {done}-"):
                partial.unlink(missing_ok=True)
                raise FaultyReplyError("did not continue where it had stopped")
            total = reply.raw.length_remaining and done + reply.raw.length_remaining
            bar = progress_bar(partial.stem[1:], total, initial=done, unit="B", unit_scale=True)
            with partial.open("ab") as file, bar:
                while block := reply.raw.read1(_BLOCK_BYTES, decode_content=False):
                    bar.update(file.write(block))


def _note_version(reply: requests.Response, path: Path) -> None:
    tag = reply.headers.get("ETag", "")
    if version := tag if tag.startswith('"') else reply.headers.get("Last-Modified"):
        path.write_text(version)
    else:
        path.unlink(missing_ok=True)


def _copy(source: str, target: Path) -> None:
    path = Path(source).expanduser()
    if not (path.is_file() and os.access(path, os.R_OK)):
        raise DownloadError("is not a file that can be read")
    shutil.copyfile(path, target)
