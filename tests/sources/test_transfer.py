import gzip
import hashlib
import json
import random
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from pertinfer import __version__
from pertinfer.errors import InputError
from pertinfer.preprocess.stages import default_gene_map
from pertinfer.sources.catalogue import REFERENCES, Download

NAME = "geo/table.tsv.gz"
TABLE = Download(NAME, (NAME,))
CONTENT = gzip.compress(b"gene\tvalue\n" + random.Random(0).randbytes(20_000).hex().encode())
SHA256 = hashlib.sha256(CONTENT).hexdigest()
FAULTS = {
    "page": "is an error page",
    "text": "truncated or damaged",
    "empty": "is empty",
    "short": "truncated or damaged",
    "corrupt": "truncated or damaged",
    "cut": "broke off",
    "busy": "status 503",
}


@pytest.fixture(autouse=True)
def served(server):
    server.files[NAME] = CONTENT


def test_a_file_is_fetched_once_and_recorded(server, get):
    with ThreadPoolExecutor() as pool:
        (path,) = set(pool.map(get, [TABLE] * 3))
    assert (path.read_bytes(), len(server.requests)) == (CONTENT, 1)
    (file,) = json.loads(path.with_name(f"{path.name}.json").read_text())["files"]
    assert (file["address"], file["sha256"]) == (f"{server.url}/{NAME}", SHA256)


@pytest.mark.parametrize("fault", FAULTS)
def test_a_passing_fault_is_overcome(server, get, fault):
    server.play(NAME, fault, fault)
    assert get(TABLE).read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("fault", "message", "attempts"),
    [
        *((fault, message, 3) for fault, message in FAULTS.items()),
        ("refused", "status 403", 1),
        ("lfs", "Git LFS pointer", 1),
    ],
)
def test_a_lasting_fault_is_named_and_leaves_no_file(
    server, get, tmp_path, fault, message, attempts
):
    server.play(NAME, *[fault] * 9)
    with pytest.raises(InputError, match=f"{server.url}/{NAME} .*{message}.*datasets.mine.expr"):
        get(TABLE)
    assert len(server.requests) == attempts
    assert not list((tmp_path / "downloads").rglob("table*"))


def test_silence_times_out(server, get):
    server.play(NAME, "stall")
    with pytest.raises(InputError, match="cannot be reached"):
        get(TABLE, timeout=0.05, retries=0)


def test_a_closed_port_is_named(get):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{unheard.getsockname()[1]}"
        with pytest.raises(InputError, match=f"{address}/table.tsv.gz cannot be reached"):
            get(TABLE, addresses={"geo": address})


def test_a_message_in_plain_text_is_no_table(server, get):
    server.files["geo/plain"] = b"Service unavailable"
    with pytest.raises(InputError, match="is not a table"):
        get(Download("plain", ("geo/plain",)))


@pytest.mark.parametrize("then", ["resumed", "no-range", "revised", "overlong"])
def test_the_next_run_continues(server, get, tmp_path, then):
    server.play(NAME, "cut", then)
    with pytest.raises(InputError):
        get(TABLE, retries=0)
    (partial,) = tmp_path.rglob("*.part")
    if then == "revised":
        server.files[NAME] = gzip.compress(CONTENT)
    if then == "overlong":
        partial.write_bytes(CONTENT * 2)
    done = partial.stat().st_size
    assert get(TABLE).read_bytes() == server.files[NAME]
    assert server.requests[1].range == f"bytes={done}-"
    assert len(server.requests) == (3 if then == "overlong" else 2)


@pytest.mark.parametrize("wrong", [{"size": 5}, {"md5": "0" * 32}, {"sha256": "0" * 64}])
def test_what_is_known_of_a_file_is_checked(get, wrong):
    with pytest.raises(InputError, match="not the expected"):
        get(TABLE, expected={"table.tsv.gz": wrong})
    assert get(TABLE, expected={"table.tsv.gz": {"size": len(CONTENT), "sha256": SHA256}}).exists()


def test_the_longest_address_wins_and_may_be_local(server, get, tmp_path):
    addresses = {"geo": server.url, "geo/table": server.url, NAME: str(tmp_path / "copy")}
    with pytest.raises(InputError, match="copy is not a file"):
        get(TABLE, addresses=addresses)
    (tmp_path / "copy").write_bytes(CONTENT)
    assert get(TABLE, addresses=addresses).read_bytes() == CONTENT
    assert not server.requests


def test_a_mirrors_password_is_not_recorded(server, get):
    mirror = server.url.replace("://", "://me:secret@")
    path = get(TABLE, addresses={NAME: f"{mirror}/{NAME}?token=secret"})
    assert "secret" not in path.with_name(f"{path.name}.json").read_text()


def test_the_default_gene_map_is_cached(server, tmp_path, monkeypatch):
    server.files["map"] = b"id\tgene\nENSG00000141510.18\tTP53\n"
    monkeypatch.delenv("PERTINFER_DOWNLOADS", raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("PERTINFER_GENE_MAP", f"{server.url}/map")
    cached = tmp_path / "pertinfer" / REFERENCES["gencode"].target
    assert default_gene_map() == default_gene_map() == cached
    assert (cached.read_bytes(), len(server.requests)) == (server.files["map"], 1)


def test_the_query_that_chose_the_content_is_recorded(server, get):
    address = f"{server.url}/{NAME}?databases=PROGENy&license=academic"
    path = get(TABLE, addresses={NAME: f"{address}&token=secret"})
    record = json.loads(path.with_name(f"{path.name}.json").read_text())
    assert record["files"][0]["address"] == f"{address}&..."


@pytest.mark.parametrize(
    ("header", "waits"),
    [("7", [7]), ("86400", [300]), ("Fri, 01 Jan 2100 00:00:00 GMT", [300]), ("soon", [])],
)
def test_retry_after_is_honoured_within_a_bound(server, get, monkeypatch, header, waits):
    slept = []
    monkeypatch.setattr("time.sleep", slept.append)
    server.retry_after = header
    server.play(NAME, "later")
    assert get(TABLE).read_bytes() == CONTENT
    assert slept == waits
    assert [request.agent for request in server.requests] == [f"pertinfer/{__version__}"] * 2
