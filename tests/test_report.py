import csv
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from importlib.util import find_spec

import pytest

from tests.agent import Agent
from tests.conftest import need
from tests.simulation import simulate
from tests.support import Scratch

TOKEN = "ghp_" + "a1B2" * 9


def edges(rows):
    return {(row["from"], row["to"]) for row in rows}


def test_planted_faults_are_found_with_precision_and_recall_of_nine_tenths(tmp_path):
    scores = {"passengers": [0, 0, 0], "missing_edges": [0, 0, 0]}
    for seed in range(6):
        project = Scratch(tmp_path / f"p{seed}")
        planted, report = simulate(project, seed, 6), project.json("report")
        for truth, (kind, score) in zip(planted, scores.items(), strict=True):
            found = edges(report[kind])
            scores[kind] = [
                a + b
                for a, b in zip(score, (len(found & truth), len(found), len(truth)), strict=True)
            ]
    assert all(
        right >= 0.9 * found and right >= 0.9 * truth for right, found, truth in scores.values()
    ), scores


@pytest.mark.parametrize("seed", range(4))
def test_with_nothing_planted_there_is_at_most_one_suggestion(project, seed):
    simulate(project, seed, 0)
    report = project.json("report")
    assert len(report["passengers"] + report["missing_edges"]) <= 1 and report["enough_data"]


def test_too_little_data_suggests_nothing_and_a_mended_edge_is_not_suggested_again(
    project, tmp_path
):
    small = Scratch(tmp_path / "small")
    simulate(small, 1, 6, sessions=8)
    assert (
        "Too little data" in small.cos("report").stdout
        and small.json("report")["missing_edges"] == []
    )
    simulate(project, 1, 6)
    (cut, *_), (add, *_) = map(project.json("report").get, ("passengers", "missing_edges"))
    assert f"[#{cut['to']}]" in project.read(cut["file"]).split("\n")[cut["line"] - 1]
    assert cut["tokens_saved"] == pytest.approx(cut["rides"] * len("Some text.") / 4, abs=1)
    project.edit("rules/all.md", f"[#{cut['to']}] ", "")
    project.edit("rules/all.md", f"[#{add['from']}]\n", f"[#{add['from']}]\n[#{add['to']}]\n")
    report = project.json("report")
    assert not edges([cut, add]) & edges(report["passengers"] + report["missing_edges"])


@pytest.fixture
def worked(repo):
    agent = Agent(repo.with_rules(), session="first")
    agent.start()
    agent.denial()
    agent.anchor(f"net --intent '=cmd() with {TOKEN}' --target 'Mail is retried'")
    agent.denial("src/jobs/mail.py")
    agent.bash("cos show net:jitter")
    rows = [
        {
            "type": "assistant",
            "message": {
                "content": [{"type": "text", "text": "As [#NET:give-up] says; not git:commit."}]
            },
        },
        {
            "type": "user",
            "message": {"content": [{"type": "text", "text": "assistant net:timeouts"}]},
        },
    ]
    agent.transcript.write_text("".join(json.dumps(row) + "\n" for row in rows))
    agent.stop("Logged, per `log:structured`.")
    agent.stop("Logged, per `log:structured`.")
    return repo


def test_the_three_kinds_of_evidence_are_reported_apart(worked):
    report = worked.json("report")
    used = {
        row["id"]: (row["cited"], row["governed"], row["asked"], row["uses"])
        for row in report["rules"]
        if row["uses"]
    }
    assert used == {
        "net:give-up": (1, 0, 0, 1),
        "log:structured": (1, 0, 0, 1),
        "net:retry": (0, 1, 0, 1),
        "net:jitter": (0, 0, 1, 1),
    }
    assert report["consumers"] == [
        {
            "consumer": "claude-code",
            "sessions": 1,
            "editing": 1,
            "anchored_first": 0,
            "denied": 1,
            "past_gate": 0,
        }
    ]
    assert "not proof of obedience" in worked.cos("report").stdout
    detail = worked.cos("report", "--session", "fir").stdout
    assert (
        "Delivery verified; 1 denial" in detail
        and "log:structured\trequires\tnet:retry\tcited" in detail
    )


def test_filters(worked):
    worked.cos("anchor", "git:commit", "--session", "second")

    def sessions(*options):
        return [session["session"] for session in worked.json("report", *options)["sessions"]]

    assert (
        sessions("--since", "1h") == ["first", "second"] and sessions("--until", "2020-01-01") == []
    )
    assert sessions("--consumer", "manual") == sessions("--rule", "git:commit") == ["second"]
    worked.cos("report", "--since", "lately", status=2)


def test_a_try_rule_used_for_five_targets_is_offered_for_promotion(project):
    project.write({"rules/a.md": "# A [#a:a] [try]\n"})
    for target in "12344":
        project.cos("anchor", "a:a", "--target", target)
    assert project.json("report")["promotions"] == []
    project.cos("anchor", "a:a", "--target", "5")
    assert project.json("review")["promotions"] == [
        {"id": "a:a", "targets": 5, "file": "rules/a.md", "line": 1}
    ]


def test_csv_cells_stay_text_and_credentials_reach_no_output(worked):
    (row,) = csv.DictReader(worked.cos("report", "--csv", "--view", "sessions").stdout.splitlines())
    assert row["intent"] == "'=cmd() with [masked]"
    assert TOKEN.encode() not in worked.ledger.read_bytes()


def test_export_keeps_texts_back_and_importing_twice_changes_nothing(worked, tmp_path):
    plain = worked.cos("export").stdout
    assert not any(word in plain for word in ("cmd()", "Mail is", "three times"))
    other = Scratch(tmp_path / "other").with_rules()
    other.write(
        {
            "plain.jsonl": "\ufeff" + plain.replace("\n", "\r\n\r\n"),
            "bad.jsonl": plain + '{"type": "load"}',
        }
    )
    assert (
        f"bad.jsonl:{plain.count(chr(10)) + 1}: key"
        in other.cos("import", "bad.jsonl", status=1).stderr
    )
    assert (
        other.json("import", "plain.jsonl")["new"] == plain.count("\n")
        and other.json("import", "plain.jsonl")["new"] == 0
    )
    worked.cos("export", "--intents", "--targets", "--texts", "-o", other / "full.jsonl")
    other.cos("import", "full.jsonl")
    assert other.json("report") == worked.json("report") and other.sql(
        "SELECT * FROM texts ORDER BY 1"
    ) == worked.sql("SELECT * FROM texts ORDER BY 1")


def test_prune_drops_only_what_is_old(worked):
    worked.sql("UPDATE loads SET at = 1")
    worked.cos("anchor", "net:give-up", "--session", "new")
    assert worked.json("prune", "--before", "30d", "--dry-run") == worked.json(
        "prune", "--before", "30d"
    )
    assert worked.sql("SELECT rule FROM load_rules") == [("net:give-up",)] and worked.sql(
        "SELECT text FROM texts"
    ) == [("Raise the last error.",)]


def test_a_mistyped_filter_is_refused_and_a_renamed_rule_keeps_its_history(worked):
    worked.write({"keep.jsonl": "kept"})
    for option in ("--session", "--consumer", "--rule"):
        worked.cos("report", option, "no:such", status=1)
    worked.cos("export", "--since", "lately", "-o", "keep.jsonl", status=2)
    worked.cos("rename", "net:retry", "net:again")
    (row,) = worked.json("report", "--rule", "net:again")["rules"]
    assert (row["loads"], row["governed"], worked.read("keep.jsonl")) == (1, 1, "kept")


@pytest.mark.parametrize("command", [("report", "--html"), ("export", "-o")])
def test_output_replaces_only_a_file_of_its_own_kind(worked, command):
    worked.write({"index.html": "<!doctype html>\n<p>Mine", "data.jsonl": '{"type": "load"}\n'})
    worked.write({"link.html": {"symlink": "rules/log.rules.md"}, "logo.png": b"\x89PNG\xff"})
    before = worked.tree()
    for name in ("rules/log.rules.md", "index.html", "data.jsonl", "link.html", "logo.png"):
        assert "left as it is" in worked.cos(*command, name, status=1).stderr
    worked.cos(*command, worked.ledger, status=1)
    printed = worked.cos(*command, "-").stdout
    assert worked.tree() == before

    worked.write({"out": ""})
    worked.cos(*command, "out")
    worked.cos(*command, "out")
    assert worked.read("out")[:200] == printed[:200] != ""


@pytest.mark.parametrize("command", ["report --html", "export -o"])
def test_output_goes_through_a_named_pipe(worked, command):
    script = f"mkfifo pipe; cat pipe > got & cos {command} pipe; wait; test -p pipe -a -s got"
    assert worked.run(["sh", "-c", script]).returncode == 0


@contextmanager
def collector(*answers):
    """A collector on loopback. It gives these answers, and repeats the last."""
    need(find_spec("opentelemetry"), "the extra `otlp`")
    from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest

    got = []

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            status, headers, answer = answers[min(len(got), len(answers) - 1)]
            body = self.rfile.read(int(self.headers["Content-Length"]))
            logs = ExportLogsServiceRequest.FromString(body).resource_logs[0]
            got.append((self.path, self.headers, logs.scope_logs[0].log_records))
            self.send_response(status)
            for name, value in (headers | {"Content-Length": len(answer)}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(answer)

    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", got
        finally:
            server.shutdown()


ACCEPTED = (200, {}, b"")


def test_otlp_reaches_a_real_receiver_even_where_the_sdk_is_switched_off(worked):
    env = {"OTEL_SDK_DISABLED": "true", "OTEL_EXPORTER_OTLP_HEADERS": "x-team=a%20b"}
    with collector(ACCEPTED) as (address, got):
        printed = worked.json("export", "--otlp", address, env=env)
    ((path, headers, records),) = got
    rules = [
        {pair.key: pair.value.string_value for pair in record.attributes}
        for record in records
        if record.event_name == "cos.rule"
    ]
    assert (path, headers["x-team"], printed) == ("/v1/logs", "a b", {"sent": len(records)})
    assert len(rules) == 7 and rules[0]["session.id"] == "first"
    assert "Mail is" not in str(records) and "three times" not in str(records)


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        ((400, {}, b""), "HTTP 400"),
        ((302, {"Location": "/login"}, b""), "/login"),
        ((200, {"Content-Type": "text/html"}, b"<html>Log in</html>"), "did not answer in OTLP"),
        ((429, {"Retry-After": "3600"}, b""), "busy for 3,600 s"),
    ],
)
def test_otlp_counts_nothing_that_the_collector_did_not_accept(worked, answer, said):
    with collector(answer) as (address, got):
        done = worked.cos("export", "--otlp", address, "--json", status=1)
    assert json.loads(done.stdout) == {"sent": 0}
    assert said in done.stderr and len(got) == 1


def test_otlp_waits_as_asked_and_subtracts_a_partial_rejection(worked):
    busy = (503, {"Retry-After": "2"}, b"")
    rejected_three = (200, {}, b"\x0a\x07\x08\x03\x12\x03old")
    with collector(busy, rejected_three) as (address, got):
        done = worked.cos("export", "--otlp", address, "--json", status=1)
    assert json.loads(done.stdout) == {"sent": len(got[1][2]) - 3}
    assert "again in 2 s" in done.stderr and "rejected 3 events: 'old'" in done.stderr
