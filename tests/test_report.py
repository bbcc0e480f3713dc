import csv
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from importlib.util import find_spec

import pytest

from cos.masking import masked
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


@pytest.mark.parametrize(
    "secret",
    [TOKEN, "AKIA" + "ABCD2345" * 2, "sk-ant-api03-" + "xY" * 30, "xoxb-123456789012-1234567890123-" + "aB3d" * 6,
     "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxMjM0NTY3ODkwIn0." + "c2ln" * 9, "sk_live_" + "4eC3" * 9,
     "-----BEGIN RSA PRIVATE KEY-----\nMIIEow\nAbc\n-----END RSA PRIVATE KEY-----"],
)  # fmt: skip
def test_a_whole_credential_is_masked(secret):
    assert masked(f"Use {secret}. Thanks") == "Use [masked]. Thanks"


def test_masking_takes_only_the_value_and_leaves_plain_words():
    assert (
        masked("postgres://app:hunter2@db/x DB_PASSWORD='s3cretvalue'")
        == "postgres://app:[masked]@db/x DB_PASSWORD='[masked]'"
    )
    plain = "The token is parsed in src/auth/token_provider_exceptions.py at 8.8.8.8; password = read_password2(user), see 3f2a9c1d3f2a9c1d3f2a9c1d3f2a9c1d3f2a9c1d"
    assert masked(plain) == plain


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


@pytest.mark.parametrize("status", [200, 400])
def test_otlp_reaches_a_real_receiver(worked, status):
    need(find_spec("opentelemetry"), "the extra `otlp`")
    from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest

    bodies = []

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            bodies.append((self.path, self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(status)
            self.send_header("Content-Length", "0")
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        worked.cos(
            "export", "--otlp", f"http://127.0.0.1:{server.server_port}", status=int(status != 200)
        )
        server.shutdown()
    ((path, body),) = bodies
    records = ExportLogsServiceRequest.FromString(body).resource_logs[0].scope_logs[0].log_records
    rules = [
        {a.key: a.value.string_value for a in record.attributes}
        for record in records
        if record.event_name == "cos.rule"
    ]
    assert path == "/v1/logs" and len(rules) == 7 and rules[0]["session.id"] == "first"
    assert b"Mail is" not in body and b"three times" not in body


@pytest.mark.parametrize(
    "text",
    ["SECRET_KEY=9f8a7b6c5d4e3f2a", "DB_PASS=hunterhunter", "Pwd=hunter22;", "--password hunterhunter", "curl -u admin:hunter2 x",
     "Authorization: Token 9f8a7b6c5d4e3f2a1b0c", 'the password is "hunter(&3)x"', "password: 1234567890", "postgres://u:hun/ter@h"],
)  # fmt: skip
def test_credentials_that_only_their_surroundings_give_away(text):
    assert "[masked]" in masked(text) and not any(
        part in masked(text) for part in ("9f8a", "hun", "1234")
    )


def test_a_mistyped_filter_is_refused_and_a_renamed_rule_keeps_its_history(worked):
    worked.write({"keep.jsonl": "kept"})
    for option in ("--session", "--consumer", "--rule"):
        worked.cos("report", option, "no:such", status=1)
    worked.cos("export", "--since", "lately", "-o", "keep.jsonl", status=2)
    worked.cos("rename", "net:retry", "net:again")
    (row,) = worked.json("report", "--rule", "net:again")["rules"]
    assert (row["loads"], row["governed"], worked.read("keep.jsonl")) == (1, 1, "kept")
