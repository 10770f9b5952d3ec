import gzip
import json
import random

import pytest

from pertinfer.errors import InputError
from pertinfer.io.tumours.calls import read_calls
from pertinfer.sources import gdc
from pertinfer.sources.catalogue import Download

MAFS = Download("gdc/TCGA-OV/mutations", ("TCGA-OV", "mutations"), "gdc")
TUMOURS = [f"TCGA-AA-000{number}-01A-11D-A000-09" for number in range(5)]


@pytest.fixture(autouse=True)
def ids(server):
    """MAFs with only a header, each of a tumour and its normal."""
    ids = []
    for number, tumour in enumerate(TUMOURS):
        padding = random.Random(number).randbytes(30_000).hex()
        text = f"#{padding}\nHugo_Symbol\tVariant_Classification\tTumor_Sample_Barcode\n"
        file = (f"{number}.maf.gz", gzip.compress(text.encode()))
        normal = tumour.replace("-01A", "-10A")
        ids.append(server.add_gdc("TCGA-OV", "Masked Somatic Mutation", *file, normal, tumour))
    return sorted(ids)


def batches(server):
    return [request.body["ids"] for request in server.asked("gdc/data")]


def test_pages_batches_and_a_last_batch_of_one(server, get, tmp_path, monkeypatch):
    monkeypatch.setattr(gdc, "BATCH_SIZE", 2)
    assert read_calls(get(MAFS)).sequenced == set(TUMOURS)
    assert [request.body["from"] for request in server.asked("gdc/files")] == [0, 2, 4]
    assert sorted(map(len, batches(server))) == [1, 2, 2]
    assert not list(tmp_path.rglob("stray.txt"))


@pytest.mark.parametrize("name", ["gdc/files", "gdc/data"])
@pytest.mark.parametrize("fault", ["page", "cut", "short", "empty", "busy"])
def test_a_passing_fault_is_overcome(server, get, name, fault):
    server.play(name, fault)
    assert read_calls(get(MAFS)).sequenced == set(TUMOURS)


def test_an_interrupted_run_keeps_what_is_verified(server, get, tmp_path, ids):
    server.play("gdc/data", "cut")
    with pytest.raises(InputError, match="broke off"):
        get(MAFS, retries=0)
    assert not (tmp_path / "downloads" / MAFS.target).exists()
    first, second = sorted(tmp_path.rglob("*.maf.gz"))
    second.write_bytes(b"damaged on disk")
    assert len(list(get(MAFS).rglob("*.maf.gz"))) == 5
    assert batches(server)[1] == [name for name in ids if name != first.parent.name]


def test_a_wrong_md5_is_refused_and_a_withdrawn_file_leaves(server, get, ids):
    server.gdc[ids[0]].hit["md5sum"] = "0" * 32
    with pytest.raises(InputError, match="has the md5"):
        get(MAFS)
    assert batches(server) == [ids, ids[:1], ids[:1]]
    del server.gdc[ids[0]], server.gdc[ids[1]]
    assert sorted(path.name for path in get(MAFS).glob("*/")) == ids[2:]


def test_no_hits_is_an_error(server, get):
    server.gdc.clear()
    with pytest.raises(InputError, match=r"lists no open 'Masked.*TCGA-OV.*withdrawn"):
        get(MAFS)


def test_a_list_that_ends_early_is_an_error(server, get):
    server.largest_page = 0
    with pytest.raises(InputError, match="listed 0 of its 5 files"):
        get(MAFS)


def test_a_listed_name_stays_in_its_folder(server, get, ids):
    server.gdc[ids[0]].hit["file_name"] = "../beside.maf.gz"
    with pytest.raises(InputError, match="not a plain file name"):
        get(MAFS)


def test_the_record_has_the_search_as_it_was_sent(server, get):
    folder = get(MAFS)
    (query,) = json.loads(folder.with_name(f"{folder.name}.json").read_text())["queries"]
    assert query["body"] | {"from": 0} == server.asked("gdc/files")[0].body
    assert {request.agent.partition("/")[0] for request in server.requests} == {"pertinfer"}
