"""A package hub on loopback, which both sqlkiln and dbt can use."""

import contextlib
import io
import json
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def package_files(name, version="1.0.0", files=None):
    """A package with a macro `version()` that tells its releases apart."""
    return {
        "dbt_project.yml": f"name: {name}\nversion: '{version}'\n",
        "macros/version.sql": f"{{% macro version() %}}'{version}'{{% endmacro %}}",
    } | (files or {})


def tarball(files, top="package-main/"):
    """Each value is a file's text, or a TarInfo for an entry of another kind."""
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:gz") as archive:
        for name, content in files.items():
            is_text = isinstance(content, str)
            member, body = (tarfile.TarInfo(), content.encode()) if is_text else (content, b"")
            member.name, member.size = top + name, len(body)
            archive.addfile(member, io.BytesIO(body))
    return data.getvalue()


class Hub:
    """Give `environ` to the command under test."""

    def __init__(self, port):
        self.url = f"http://127.0.0.1:{port}/"
        self.environ = {"DBT_PACKAGE_HUB_URL": self.url, "NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"}
        self.listings = {}
        self.files = {}  # by path
        self.faults = {}  # by path: what the next requests get, each a status, "cut" or "silence"
        self.requests = []  # each path, with its Authorization header

    def publish(self, package, version, files=None, *, needs=(), require_dbt_version=()):
        """Adds a release of owner/name. `needs` holds entries as in packages.yml. Gives its tarball's path."""
        owner, name = package.split("/")
        path = f"tarballs/{package}/{version}.tar.gz"
        self.files[path] = tarball(package_files(name, version, files))
        listing = self.listings.setdefault(package, {"name": name, "namespace": owner, "versions": {}})
        listing["versions"][version] = {
            "name": name,
            "packages": list(needs),
            "require_dbt_version": require_dbt_version,
            "downloads": {"tarball": self.url + path, "format": "tgz"},
        }
        return path

    def content(self, path):
        answers = {f"api/v1/{name}.json": listing for name, listing in self.listings.items()}
        answers["api/v1/index.json"] = list(self.listings)
        return self.files.get(path) or (json.dumps(answers[path]).encode() if path in answers else None)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, path = self.server.hub, self.path[1:].partition("?")[0]
        hub.requests.append((path, self.headers["Authorization"]))
        fault = hub.faults[path].pop(0) if hub.faults.get(path) else None
        body = hub.content(path)
        if fault == "silence":
            self.rfile.read()  # until the client hangs up
        elif isinstance(fault, int) or body is None:
            self.send_error(fault or 404)
        else:
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[: len(body) // 2] if fault == "cut" else body)

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def loopback_hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.hub = Hub(server.server_port)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server.hub
        finally:
            server.shutdown()
