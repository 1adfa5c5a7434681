"""Real HTTP servers on loopback: a web with its search engine, and a scripted model."""

import json
import re
import socket
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


def unused_port():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return taken.getsockname()[1]


def wait_for_port(process, port):
    while process.poll() is None:
        with socket.socket() as probe:
            if not probe.connect_ex(("127.0.0.1", port)):
                return
        time.sleep(0.05)
    raise RuntimeError(f"{process.args[0]} ended with {process.returncode}")


@dataclass
class Request:
    target: str
    headers: object
    body: bytes

    @property
    def path(self):
        return urlsplit(self.target).path

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.target).query))

    @property
    def json(self):
        return json.loads(self.body)


@dataclass
class Reply:
    body: object = ""  # text, bytes, JSON, or a generator of bytes
    status: int = 200
    type: str = "text/html; charset=utf-8"
    headers: dict = field(default_factory=dict)

    def chunks(self):
        body = json.dumps(self.body) if isinstance(self.body, dict | list) else self.body
        body = body.encode() if isinstance(body, str) else body
        return [body] if isinstance(body, bytes) else body


class Server:
    """`routes` maps a path to a reply, to its body, or to a function of the request."""

    def __init__(self, port=0):
        self.routes, self.requests, self.closed = {}, [], threading.Event()
        server = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                reply = server.answer(Request(self.path, self.headers, body))
                with suppress(OSError):
                    self.send_response(reply.status)
                    for name, value in {"Content-Type": reply.type, **reply.headers}.items():
                        self.send_header(name, value)
                    self.end_headers()
                    for chunk in reply.chunks() if self.command != "HEAD" else ():
                        self.wfile.write(chunk)

            do_POST = do_HEAD = do_GET

            def log_message(self, *arguments):
                pass

        ThreadingHTTPServer.request_queue_size = 256
        self.http = ThreadingHTTPServer(("127.0.0.1", port), Handler)
        self.host = f"127.0.0.1:{self.http.server_port}"
        self.url = f"http://{self.host}"
        threading.Thread(target=self.http.serve_forever, args=(0.01,), daemon=True).start()

    def answer(self, request):
        self.requests.append(request)
        route = self.routes.get(request.path, Reply("Not found", 404))
        reply = route(request) if callable(route) else route
        return reply if isinstance(reply, Reply) else Reply(reply)

    def asked(self, path):
        return [request for request in self.requests if request.path == path]

    def silence(self, request=None):
        self.closed.wait()
        return ""

    def close(self):
        self.closed.set()
        self.http.shutdown()
        self.http.server_close()


def in_turn(*replies):
    """A route or script that gives each reply once, and then keeps to the last."""
    left = list(replies)

    def route(request):
        reply = left.pop(0) if left[1:] else left[0]
        return reply(request) if callable(reply) else reply

    return route


def long_words(text):
    return set(re.findall(r"\w{4,}", text.lower()))


class Web(Server):
    """Pages, and a SearXNG that finds those which share a word with the query."""

    def __init__(self):
        super().__init__()
        self.index = {}
        self.routes["/search"] = self.search

    def page(self, title, body, path=None, head=""):
        body = body if body.startswith("<") else f"<p>{body}</p>"
        html = f"<html><head><title>{title}</title>{head}</head><body><main>{body}</main></body>"
        return self.listed(title, html, path, body)

    def listed(self, title, reply, path=None, words="", snippet=""):
        path = path or "/" + re.sub(r"\W+", "-", title.lower())
        self.routes[path] = reply
        hit = {"url": self.url + path, "title": title, "content": snippet}
        self.index[path] = hit, long_words(f"{title} {words} {snippet}")
        return self.url + path

    def search(self, request):
        if "q" not in request.query:
            return Reply({"error": "No query"}, 400)
        wanted = long_words(request.query["q"])
        ranked = sorted(self.index.values(), key=lambda entry: -len(entry[1] & wanted))
        return {"results": [hit for hit, words in ranked if words & wanted][:10]}

    @property
    def queries(self):
        return [request.query["q"] for request in self.asked("/search") if "q" in request.query]


def copying(prompt):
    """A model that plans nothing, and answers with the sentence closest to the question."""
    notes, found, question = prompt.rpartition("\n\nQuestion: ")
    passages = [note.partition(": ")[2] for note in notes.split("\n\n")[1:]]
    sentences = [s for passage in passages for s in re.split(r"(?<=\.) |\n", passage)]
    wanted = long_words(question)
    return max(sentences, key=lambda s: len(long_words(s) & wanted), default="") if found else "{}"


@dataclass
class Said:
    text: str
    end: str | None = "stop"  # None: the stream just stops
    reasoning: str = ""
    calls: list = field(default_factory=list)  # each a tool's name and its arguments


class Model(Server):
    """Speaks both Ollama's API and OpenAI's. `script` maps a prompt to text, `Said` or `Reply`."""

    def __init__(self, port=0):
        super().__init__(port)
        self.script, self.prompts, self.capabilities = copying, [], ["completion"]
        self.routes = {
            "/api/tags": {"models": [{"name": "tiny"}]},
            "/api/show": self.show,
            "/api/chat": lambda request: self.chat(request, self.as_ollama),
            "/v1/models": {"data": [{"id": "tiny"}]},
            "/v1/chat/completions": lambda request: self.chat(request, self.as_openai),
        }

    def show(self, request):
        if request.json["model"].startswith("missing"):
            return Reply({"error": "model not found"}, 404)
        return {"capabilities": self.capabilities, "details": {"parameter_size": "1.7B"}}

    def chat(self, request, stream):
        content = request.json["messages"][-1]["content"]
        self.prompts.append(prompt := content if isinstance(content, str) else content[0]["text"])
        said = self.script(prompt) if callable(self.script) else self.script
        if isinstance(said, Reply):
            return said
        return stream(said if isinstance(said, Said) else Said(said))

    def as_ollama(self, said):
        message = {"role": "assistant", "content": said.text, "thinking": said.reasoning}
        message["tool_calls"] = [{"function": {"name": n, "arguments": a}} for n, a in said.calls]
        last = {"message": {"role": "assistant", "content": ""}, "done": True}
        last |= {"done_reason": said.end, "prompt_eval_count": 100, "eval_count": 10}
        lines = [{"message": message, "done": False}, *[last] * bool(said.end)]
        return Reply("".join(f"{json.dumps(line)}\n" for line in lines))

    def as_openai(self, said):
        delta = {"role": "assistant", "content": said.text, "reasoning_content": said.reasoning}
        delta["tool_calls"] = [
            {"index": n, "id": f"c{n}", "function": {"name": name, "arguments": json.dumps(given)}}
            for n, (name, given) in enumerate(said.calls)
        ]
        choice = {"index": 0, "delta": delta, "finish_reason": said.end}
        chunk = json.dumps({"id": "1", "created": 0, "model": "tiny", "choices": [choice]})
        return Reply(f"data: {chunk}\n\ndata: [DONE]\n\n", type="text/event-stream")
