"""OpenTelemetry spans for each step, and the same steps in the log."""

import logging
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from opentelemetry import trace

LOG = logging.getLogger("deep_researcher")
TRACER = trace.get_tracer("deep_researcher")
CONTENT = {"topic", "query", "url", "prompt", "reply"}  # exported only when asked for
OPEN_RUNS: dict[object, trace.Span] = {}
MAX_OPEN_RUNS = 1000  # a run that its caller abandons between two nodes is never seen to end


@cache
def start() -> None:
    """An application that has set up OpenTelemetry itself, as Logfire does, keeps its own."""
    wanted = any(os.environ.get(f"OTEL_EXPORTER_OTLP_{kind}ENDPOINT") for kind in ("", "TRACES_"))
    if wanted and isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider):
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import BatchSpanProcessor

        os.environ.setdefault("OTEL_SERVICE_NAME", "deep-researcher")
        provider = TracerProvider()
        provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(timeout=3)))
        trace.set_tracer_provider(provider)


def exported(details: dict[str, Any]) -> dict[str, Any]:
    asked = os.environ.get("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "").lower()
    return {key: value for key, value in details.items() if asked == "true" or key not in CONTENT}


def mark(failed: trace.Span, error: BaseException) -> None:
    """Only the type is told, since a message may hold the topic or an address."""
    if not (name := type(error).__name__).endswith("Interrupt"):
        failed.set_attribute("error.type", name)
        failed.set_status(trace.StatusCode.ERROR)


@contextmanager
def span(name: str, **details: Any) -> Iterator[dict[str, Any]]:
    """More details can be added to what it yields."""
    began = time.monotonic()
    with TRACER.start_as_current_span(
        name, record_exception=False, set_status_on_exception=False
    ) as current:
        try:
            yield details
        except Exception as error:
            mark(current, error)
            raise
        finally:
            current.set_attributes(exported(details))
            brief = (f"{k}={v}" for k, v in details.items() if k not in ("prompt", "reply"))
            LOG.debug("%s took %.2f s %s", name, time.monotonic() - began, " ".join(brief))


@contextmanager
def within_run(key: object, topic: str, last: bool) -> Iterator[trace.Span]:
    """The run's span stays open from one node to the next."""
    run = OPEN_RUNS.pop(key, None) or TRACER.start_span(
        "run", attributes=exported({"topic": topic})
    )
    try:
        with trace.use_span(run, record_exception=False, set_status_on_exception=False):
            yield run
    except BaseException as error:
        last = True
        mark(run, error)
        raise
    finally:
        if last:
            run.end()
        elif run.is_recording():
            OPEN_RUNS[key] = run
            if len(OPEN_RUNS) > MAX_OPEN_RUNS:
                OPEN_RUNS.pop(next(iter(OPEN_RUNS))).end()
