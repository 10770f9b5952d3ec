"""A loopback stand-in for every public server, with their faults.

with Server() as server:
    server.files["geo/a.tsv"] = b"..."
    server.play("geo/a.tsv", "cut", "busy")  # the next two replies; then a sound one
    run_workflow(folder, config={"downloads": server.settings()})
"""

import hashlib
import io
import json
import tarfile
import threading
import uuid
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from pertinfer.sources.catalogue import REFERENCES, SERVERS

ERROR_PAGE = b"<!DOCTYPE html>\n<html><body>Down for\tmaintenance</body></html>"
RELEASE = "Data Release 45.0 - December 04, 2025"
LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n"
# Faults that change the body, and faults that are a status. The others are `cut` (the connection
# closes half-way), `stall` (no reply) and `no-range` (Range is ignored).
BODIES = {
    "page": lambda body: ERROR_PAGE,
    "text": lambda body: b"Service unavailable",
    "query": lambda body: b"Something is not entirely good:\n\t==> Unknown argument: `a`\n",
    "header": lambda body: body.partition(b"\n")[0],
    "lfs": lambda body: LFS_POINTER,
    "empty": lambda body: b"",
    "short": lambda body: body[: len(body) // 2],
    "corrupt": lambda body: body[:-9] + bytes([body[-9] ^ 1]) + body[-8:],
}
STATUSES = {"refused": 403, "busy": 503, "later": 429}


class Request(NamedTuple):
    name: str
    range: str | None
    body: dict | None
    agent: str


class GdcFile(NamedTuple):
    project: str
    data_type: str
    hit: dict
    content: bytes


class Server(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files = {"gdc/status": json.dumps({"data_release": RELEASE}).encode()}
        self.gdc, self.requests = {}, []
        self.faults = defaultdict(list)
        self.largest_page = 2
        self.retry_after = "1"  # of the fault `later`
        self.closing = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """A client hangs up on a reply that it rejects."""

    def settings(self, **changes):
        """A `downloads` section with every address here. Specimens differ from released files."""
        queries = [REFERENCES[name].parts[0] for name in ("progeny", "omnipath")]
        addresses = {name: f"{self.url}/{name}" for name in (*SERVERS, *queries)}
        patience = {"timeout": 20, "retries": 2, "pause": 0}
        return {"addresses": addresses, "expected": None, **patience, **changes}

    def play(self, name, *faults):
        self.faults[name] += faults

    def asked(self, name):
        return [request for request in self.requests if request.name == name]

    def add_gdc(self, project, data_type, name, content, *aliquots):
        file_id = str(uuid.uuid5(uuid.NAMESPACE_URL, project + name))
        hit = {
            "file_id": file_id,
            "file_name": name,
            "file_size": len(content),
            "md5sum": hashlib.md5(content).hexdigest(),
            "associated_entities": [{"entity_submitter_id": barcode} for barcode in aliquots],
        }
        self.gdc[file_id] = GdcFile(project, data_type, hit, content)
        return file_id

    def search(self, query):
        asked = {f["content"]["field"]: f["content"]["value"] for f in query["filters"]["content"]}
        if "facets" in query:
            return self.facets(query["facets"].split(","), asked.get("cases.project.project_id"))
        hits = [
            {field: value for field, value in file.hit.items() if field in query["fields"]}
            for _, file in sorted(self.gdc.items())
            if file.project in asked["cases.project.project_id"]
            and file.data_type in asked["data_type"]
        ]
        page = hits[query["from"] :][: min(query["size"], self.largest_page)]
        data = {"hits": page, "pagination": {"count": len(page), "total": len(hits)}}
        return json.dumps({"data": data, "warnings": {}}).encode()

    def facets(self, fields, projects):
        files = [file for file in self.gdc.values() if not projects or file.project in projects]
        values = {
            "data_type": {file.data_type for file in files},
            "cases.project.project_id": {file.project for file in files},
        }
        counts = {f: {"buckets": [{"key": key} for key in values.get(f, ())]} for f in fields}
        return json.dumps({"data": {"aggregations": counts}}).encode()

    def bundle(self, ids):
        if len(ids) == 1:
            return self.gdc[ids[0]].content
        members = {"MANIFEST.txt": b"id\tfilename\n", "../stray.txt": b"not asked for"}
        members |= {f"{i}/{self.gdc[i].hit['file_name']}": self.gdc[i].content for i in ids}
        buffer = io.BytesIO()
        with tarfile.open(fileobj=buffer, mode="w:gz", compresslevel=1) as archive:
            for name, content in members.items():
                member = tarfile.TarInfo(name)
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))
        return buffer.getvalue()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.answer(self.server.files.get(self.path[1:].partition("?")[0]))

    def do_POST(self):
        query = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        is_search = self.path == "/gdc/files"
        body = self.server.search(query) if is_search else self.server.bundle(query["ids"])
        self.answer(body, query)

    def answer(self, body, query=None):
        name, wanted = self.path[1:], self.headers["Range"]
        self.server.requests.append(Request(name, wanted, query, self.headers["User-Agent"]))
        fault = self.server.faults[name].pop(0) if self.server.faults[name] else None
        if fault == "stall":
            self.server.closing.wait()
        elif fault == "later":
            self.send_response(STATUSES[fault])
            self.send_header("Retry-After", self.server.retry_after)
            self.end_headers()
        elif body is None or fault in STATUSES:
            self.send_error(STATUSES.get(fault, 404))
        else:
            self.send_body(BODIES.get(fault, bytes)(body), fault, wanted)

    def send_body(self, body, fault, wanted):
        tag = f'"{hashlib.md5(body).hexdigest()}"'
        resumes = wanted and self.headers["If-Range"] == tag and fault != "no-range"
        start = int(wanted.removeprefix("bytes=").rstrip("-")) if resumes else 0
        if resumes and start >= len(body):
            self.send_error(416)
            return
        self.send_response(206 if resumes else 200)
        if resumes:
            self.send_header("Content-Range", f"bytes {start}-{len(body) - 1}/{len(body)}")
        rest = body[start:]
        self.send_header("ETag", tag)
        self.send_header("Content-Length", str(len(rest)))
        self.end_headers()
        self.wfile.write(rest[: len(rest) // 2] if fault == "cut" else rest)

    def log_message(self, *_):
        """Requests are kept in `server.requests`."""
