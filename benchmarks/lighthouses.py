"""A web of invented lighthouses and a scripted model, on the tests' loopback servers."""

import itertools
import time
from random import Random

from servers import Model, Reply, Web

MODEL_SECONDS = 1
SYLLABLES = ["vel", "kor", "mar", "tan", "dus", "fen", "lo", "rik", "sab", "nor", "bri", "gal"]
NAMES = ["".join(three).title() for three in itertools.permutations(SYLLABLES, 3)]


def text_of(n):
    name = f"The {NAMES[n]} Lighthouse"
    return f"{name} is {n + 20} metres tall. {name} is painted white, and has a rotating lens."


def faulty(route, server, share, random):
    def answer(request):
        match random.randrange(3) if random.random() < share else None:
            case 0:
                return Reply("Out of order", 500)
            case 1:
                server.closed.wait(60)
            case 2:
                return Reply(random.randbytes(300))
        return route(request) if callable(route) else route

    return answer


def world(runs, share):
    web, model, random = Web(), Model(), Random(0)
    urls = [web.page(f"{NAMES[n]} Lighthouse", text_of(n)) for n in range(runs + 2)]

    def search(request):
        named = [n for n in range(runs) if NAMES[n].lower() in request.query["q"].lower().split()]
        hits = [url for n in named[:1] for url in urls[n : n + 3]]
        return {"results": [{"url": url, "title": "", "content": ""} for url in hits]}

    copying, web.routes["/search"] = model.script, search
    model.script = lambda prompt: time.sleep(MODEL_SECONDS) or copying(prompt)
    web.routes = {path: faulty(route, web, share, random) for path, route in web.routes.items()}
    model.routes["/api/chat"] = faulty(model.routes["/api/chat"], model, share, random)
    return web, model, {url: text_of(n) for n, url in enumerate(urls)}
