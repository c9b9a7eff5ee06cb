"""GitHub on loopback: release files, a private Git repository and the comments of pull request 7."""

import base64
import json
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

TOKEN = "ghs_0123456789stand1n"
REPOSITORY = "example/shops"
COMMENTS = f"/repos/{REPOSITORY}/issues/7/comments"


class FakeGitHub(ThreadingHTTPServer):
    """Serves `folder`/releases and the repository `folder`/origin."""

    def __init__(self, folder: Path) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.folder = folder
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.comments: list[dict[str, Any]] = []
        self.read_only = False
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def add_comment(self, login: str, body: str) -> None:
        self.comments.append({"id": len(self.comments), "user": {"login": login}, "body": body})


class Handler(BaseHTTPRequestHandler):
    server: FakeGitHub

    def do_GET(self) -> None:
        path, _, query = self.path.partition("?")
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if path.startswith("/releases/"):
            file = self.server.folder / path[1:]
            self.reply(*((200, file.read_bytes()) if file.is_file() else (404, b"Not Found")))
        elif path.startswith("/origin/"):
            self.serve_git(path, query, body)
        elif self.headers["Authorization"] != f"Bearer {TOKEN}":
            self.reply_json(401, {"message": "Bad credentials"})
        elif (self.command, path) == ("GET", COMMENTS):
            self.list_comments(int(query.partition("&page=")[2] or 1))
        elif not path.startswith(f"/repos/{REPOSITORY}/issues/") or self.server.read_only:
            self.reply_json(403, {"message": "Resource not accessible by integration"})
        elif (self.command, path) == ("POST", COMMENTS):
            self.server.add_comment("github-actions[bot]", json.loads(body)["body"])
            self.reply_json(201, self.server.comments[-1])
        else:
            comment = self.server.comments[int(path.rpartition("/issues/comments/")[2])]
            comment.update(json.loads(body))
            self.reply_json(200, comment)

    do_POST = do_PATCH = do_GET

    def list_comments(self, page: int) -> None:
        rest = self.server.comments[(page - 1) * 100 :]
        link = f'<{self.server.url}{COMMENTS}?per_page=100&page={page + 1}>; rel="next"'
        self.reply(200, json.dumps(rest[:100]).encode(), {"Link": link} if len(rest) > 100 else {})

    def serve_git(self, path: str, query: str, body: bytes) -> None:
        credentials = base64.b64encode(f"x-access-token:{TOKEN}".encode()).decode()
        if self.headers["Authorization"] != f"Basic {credentials}":
            self.reply(401, b"", {"WWW-Authenticate": "Basic"})
            return
        request = {
            "GIT_PROJECT_ROOT": str(self.server.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
        }
        output = subprocess.check_output(["git", "http-backend"], input=body, env=os.environ | request)
        head, _, content = output.partition(b"\r\n\r\n")
        self.reply(200, content, dict(line.split(": ", 1) for line in head.decode().splitlines()))

    def reply_json(self, status: int, value: object) -> None:
        self.reply(status, json.dumps(value).encode())

    def reply(self, status: int, content: bytes, headers: dict[str, str] | None = None) -> None:
        self.send_response(status)
        for name, value in {"Content-Length": str(len(content)), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, format: str, *args: object) -> None:
        pass
