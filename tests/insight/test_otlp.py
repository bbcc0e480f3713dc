import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from importlib.util import find_spec
from typing import NamedTuple

import pytest

from cos.insight import exchange
from cos.insight.selection import Selection
from tests.conftest import need

ACCEPTED = (200, {}, b"")
# A partial success in protobuf's encoding: three records rejected, with the message "old".
REJECTED_THREE = (200, {}, b"\x0a\x07\x08\x03\x12\x03old")


class Request(NamedTuple):
    path: str
    headers: dict
    events: list


@pytest.fixture(autouse=True)
def the_extra(monkeypatch):
    need(find_spec("opentelemetry"), "the extra `otlp`")
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@contextmanager
def collector(*answers):
    """A collector on loopback. It gives these answers, and repeats the last."""
    from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest

    requests = []

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            status, headers, answer = answers[min(len(requests), len(answers) - 1)]
            body = self.rfile.read(int(self.headers["Content-Length"]))
            logs = ExportLogsServiceRequest.FromString(body).resource_logs[0]
            requests.append(Request(self.path, self.headers, logs.scope_logs[0].log_records))
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.send_header("Content-Length", len(answer))
            self.end_headers()
            self.wfile.write(answer)

    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", requests
        finally:
            server.shutdown()


def send(project, address):
    from cos.insight import otlp

    return otlp.send(exchange.records(project.index().project, Selection(), ()), address)


def test_events_reach_a_real_receiver_even_where_the_sdk_is_switched_off(worked):
    env = {"OTEL_SDK_DISABLED": "true", "OTEL_EXPORTER_OTLP_HEADERS": "x-team=a%20b"}
    with collector(ACCEPTED) as (address, requests):
        printed = worked.json("export", "--otlp", address, env=env)
    (request,) = requests
    assert request.path == "/v1/logs"
    assert request.headers["x-team"] == "a b"
    assert printed == {"sent": len(request.events)}

    rules = [event for event in request.events if event.event_name == "cos.rule"]
    assert len(rules) == 7
    attributes = {pair.key: pair.value.string_value for pair in rules[0].attributes}
    assert attributes["session.id"] == "first"
    assert "Mail is" not in str(request.events)
    assert "three times" not in str(request.events)


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        ((400, {}, b""), "HTTP 400"),
        ((302, {"Location": "/login"}, b""), "/login"),
        ((200, {"Content-Type": "text/html"}, b"<html>Log in</html>"), "did not answer in OTLP"),
        ((429, {"Retry-After": "3600"}, b""), "busy for 3,600 s"),
    ],
)
def test_nothing_counts_that_the_collector_did_not_accept(worked, answer, said):
    with collector(answer) as (address, requests):
        accepted, failure = send(worked, address)
    assert accepted == 0
    assert said in failure.message
    assert len(requests) == 1


def test_a_busy_collector_is_given_the_time_that_it_asks_for(worked, monkeypatch, capsys):
    pauses = []
    monkeypatch.setattr("time.sleep", pauses.append)
    busy = (503, {"Retry-After": "7"}, b"")
    with collector(busy, ACCEPTED) as (address, requests):
        accepted, failure = send(worked, address)
    assert pauses == [7]
    assert "again in 7 s" in capsys.readouterr().err
    assert accepted == len(requests[1].events)
    assert failure is None


def test_a_partial_rejection_is_subtracted_and_fails_the_command(worked):
    with collector(REJECTED_THREE) as (address, requests):
        done = worked.cos("export", "--otlp", address, "--json", status=1)
    assert json.loads(done.stdout) == {"sent": len(requests[0].events) - 3}
    assert "rejected 3 events: 'old'" in done.stderr
