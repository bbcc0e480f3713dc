import sys

import pytest

from cos.masking import masked
from tests.agent import Agent
from tests.support import COS, read_only

TOKEN = "ghp_" + "a1B2" * 9


@pytest.mark.parametrize(
    "secret",
    [
        TOKEN,
        "AKIA" + "ABCD2345" * 2,
        "sk-ant-api03-" + "xY" * 30,
        "xoxb-123456789012-1234567890123-" + "aB3d" * 6,
        "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxMjM0NTY3ODkwIn0." + "c2ln" * 9,
        "sk_live_" + "4eC3" * 9,
        "-----BEGIN RSA PRIVATE KEY-----\nMIIEow\nAbc\n-----END RSA PRIVATE KEY-----",
    ],
)
def test_a_whole_credential_is_masked(secret):
    assert masked(f"Use {secret}. Thanks") == "Use [masked]. Thanks"


def test_masking_takes_only_the_value_and_leaves_plain_words():
    text = "postgres://app:{}@db/x DB_PASSWORD='{}'"
    assert masked(text.format("hunter2", "s3cretvalue")) == text.format("[masked]", "[masked]")
    plain = (
        "The token is parsed in src/auth/token_provider_exceptions.py at 8.8.8.8; "
        "password = read_password2(user), see 3f2a9c1d3f2a9c1d3f2a9c1d3f2a9c1d3f2a9c1d"
    )
    assert masked(plain) == plain


@pytest.mark.parametrize(
    "text",
    [
        "SECRET_KEY=9f8a7b6c5d4e3f2a",
        "DB_PASS=hunterhunter",
        "Pwd=hunter22;",
        "--password hunterhunter",
        "curl -u admin:hunter2 x",
        "Authorization: Token 9f8a7b6c5d4e3f2a1b0c",
        'the password is "hunter(&3)x"',
        "password: 1234567890",
        "postgres://u:hun/ter@h",
    ],
)
def test_credentials_that_only_their_surroundings_give_away(text):
    assert "[masked]" in masked(text)
    for part in ("9f8a", "hun", "1234"):
        assert part not in masked(text)


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("password: {}", "correcthorse"),
        ("Use <password>{}</password> there", "correcthorse"),
        ("<db.apiKey>\n  {}\n</db.apiKey>", "two words"),
        ("machine example.com login me password {}", "correcthorse"),
        ("password: {}", "abc"),
        ("Password: {}.", "fred"),
        ("password: {} works on staging", "hunter2"),
        ("password: {} for the admin", "abc"),
        ("password: {} user: bob", "abc"),
        ("**Password:** {}", "1234"),
        ("pwd: {}", "x9"),
        ("password: {}", "/a&b"),
        ("login?password={}&user=bob", "abc"),
        ("login --password {} now", "abc"),
        ("The password is {}, I think", "hunter2"),
        ('password = "{}"', "abc"),
        ("user: bob\npassword: {}\nhost: db", "swordfish"),
        ("Log in with password: {} and look", "swordfish"),
        ("Set DB_PASSWORD: {}.", "swordfish"),
        ('{{"password": "{}"}}', "correct horse battery"),
        ("mysql -p{}", "MadeUp99"),
        ("mysqldump -u root -p{} shop", "'Made Up'"),
        ("sshpass -p {} ssh box", "MadeUp"),
        ("The admin password: {} works on staging", "abc"),
        ("Cookie: {}\nHost: x", "sid=abc; theme=dark"),
        ("curl -H 'cookie: {}' localhost", "sid=abc"),
        ("Authorization: Basic {}", "YWRtaW46YWRtaW4x"),
        ("use {} now", "glpat-" + "aB3d" * 5),
        ("use {} now", "pypi-AgEIcHlwaS5vcmc" + "aB3d" * 20),
        ("use {} now", "SG." + "a" * 22 + "." + "B" * 43),
        ("use {} now", "123456789:" + "aB3dx" * 7),
        ("use {} now", "M" + "aB3d" * 6 + ".aB3dxy." + "aB3" * 9),
        ("use {} now", "SK" + "0a" * 16),
        ("use {} now", "0a" * 16 + "-us12"),
    ],
)
def test_only_the_secret_goes_and_masking_twice_changes_nothing(text, secret):
    once = masked(text.format(secret))
    assert once == text.format("[masked]") == masked(once)


@pytest.mark.parametrize(
    "text",
    [
        "Reset password: users should get an email.",
        "Forgotten password: redirect to the login page",
        "The password: must be at least eight characters",
        "password: required",
        "def login(password: str, pwd: bytes): connect(password=None)",
        "interface User { password: string; }",
        "Password: 8+ characters, and the password is too short",
        "if password==old or password: | x",
        "pwd: /home/me",
        "Change password: a form in the settings",
        "def login(password: SecretStr, token: str):",
        "password: ${DB_PASSWORD}",
        "password: settings.password",
        "The secret: patience.",
        "Cookie: the banner covers the page",
        "mysql -p shop -P3306; mkdir -parents",
        "Rename task-runner-configuration-2 in the basic authentication flow",
    ],
)
def test_prose_and_placeholders_stay(text):
    assert masked(text) == text


def test_an_ordinary_intent_compiles_few_patterns(project):
    intent = "Fix src/auth/password_reset.py and src/keys/token.py as in " + "3f2a9c1d" * 5
    script = f"""import re, cos.masking
re.purge()
cos.masking.masked({intent!r})
print(len(re._cache))"""
    assert int(project.run([sys.executable, "-c", script]).stdout) <= 1


def test_no_command_stores_or_prints_a_credential(repo):
    repo.with_rules()
    said = f"Call it with {TOKEN}"
    repo.write({"context/current.md": "# State\n\n## Decisions in force\n- Old " + TOKEN + "\n"})
    commands = [
        ("state", "--decide", said, "--replaces", f"Old {TOKEN}", "--because", said),
        ("state", "--decide", "Ask", "--replaces", "Call it", "--because", "it leaked"),
        ("state", "--goal", said, "--next", said, "--note", said, "--question", said),
        ("slot", "a.py", said),
        ("propose", said, "--evidence", said, "--needed", "yes", "--unenforced", "yes"),
        ("anchor", "--none", "--intent", said, "--target", said),
    ]
    for command in commands:
        assert TOKEN not in repo.cos(*command).stdout
    for path in repo.root.rglob("*"):
        assert path.is_dir() or TOKEN[4:].encode() not in path.read_bytes(), path
    assert "Call it with [masked]" in repo.read("context/decisions.md")


def test_a_relayed_command_holds_no_credential(repo):
    agent = Agent(repo.with_rules())
    agent.start()
    command = [*read_only(repo), COS, "state", "--next", f"Call it with {TOKEN}"]
    printed = repo.run(command, env={"CLAUDE_CODE_SESSION_ID": agent.session}).stdout
    assert "COS_RELAY" in printed
    assert "Call it with [masked]" in printed
