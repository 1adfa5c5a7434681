"""Each run is a process of its own, since OpenTelemetry is set up once in each."""

import gzip

import pytest
from commands import started
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from samples import FACT, QUESTION
from servers import Reply
from test_docs import examples

NODES = {"generate_query", "web_research", "summarize", "reflect_on_gaps", "finalize_summary"}
STEPS = {*NODES, "confidence_router", "search", "fetch", "model call"}


@pytest.fixture
def collector(server, lighthouse):
    server.routes["/v1/traces"] = ""
    return server


def spans(collector):
    bodies = (
        gzip.decompress(request.body) if request.headers["Content-Encoding"] else request.body
        for request in collector.asked("/v1/traces")
    )
    batches = (
        b for body in bodies for b in ExportTraceServiceRequest.FromString(body).resource_spans
    )
    return {span.name: span for batch in batches for of in batch.scope_spans for span in of.spans}


def test_a_run_is_one_trace_with_tokens_and_without_text(collector, tmp_path):
    (tmp_path / ".env").write_text(f"OTEL_EXPORTER_OTLP_ENDPOINT={collector.url}")
    log = started(QUESTION, "--verbose").stderr
    found = spans(collector)
    assert set(found) == {"run", *STEPS}
    assert all(f"{step} took" in log for step in STEPS)
    assert {found[node].parent_span_id for node in NODES} == {found["run"].span_id}
    assert found["fetch"].parent_span_id == found["web_research"].span_id
    numbers = {one.key: one.value.int_value for span in found.values() for one in span.attributes}
    assert (numbers["gen_ai.usage.input_tokens"], numbers["tokens_out"]) == (100, 10)
    assert "velmar" not in str(found).lower()


def test_text_is_sent_when_asked_and_a_failure_is_marked(collector, model, monkeypatch):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", collector.url)
    monkeypatch.setenv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "true")
    model.script = Reply("No", 400)
    started(QUESTION)
    found = spans(collector)
    assert (QUESTION in str(found["run"]), FACT in str(found["model call"])) == (True, True)
    assert [found[name].status.code for name in ("search", "model call", "run")] == [0, 2, 2]


def test_logfire_as_in_the_docs(collector, monkeypatch):
    monkeypatch.delenv("PYTEST_VERSION")  # under which it sends nothing
    monkeypatch.setenv("LOGFIRE_TOKEN", "token")
    monkeypatch.setenv("LOGFIRE_BASE_URL", collector.url)
    assert FACT in started(program=["-c", *examples("tracing.md")]).stdout
    assert set(spans(collector)) >= {"run", *STEPS}


def test_langsmith_as_in_the_docs(server, lighthouse, tmp_path):
    server.routes |= {"/info": {}, "/runs/multipart": {}, "/runs/batch": {}}
    lines = ["LANGSMITH_TRACING=true", "LANGSMITH_API_KEY=key", f"LANGSMITH_ENDPOINT={server.url}"]
    (tmp_path / ".env").write_text("\n".join(lines))
    assert FACT in started(QUESTION).stdout
    sent = b"".join(request.body for request in server.requests)
    assert all(node.encode() in sent for node in NODES)
