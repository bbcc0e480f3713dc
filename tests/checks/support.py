"""A project with each kind of check."""

from tests.agent import Agent

RULES = """\
# Project

## Use the project's logger [#log:logger]
Paths: `src/**/*.py`, `!src/log/**`
Forbid: `logging.getLogger(`, `/^\\s*print\\(/`

Call `log.info`, so that each line has its request.

## Leave the generated client alone [#api:generated]
Paths: `client/gen/**`
Forbid: change

## Register new pages [#docs:nav]
Paths: `docs/**/*.mdx`
Require: change `docs/docs.json` if new

## Test before you commit [#git:test]
Commands: `git commit`
Forbid: `--no-verify`
Require: run `sh test.sh`

## Prefer issues [#todo:none] [try]
Forbid: `TODO`
"""
FILES = {
    "AGENTS.md": RULES,
    "src/old.py": "import log\nprint('old')\nx = 1\n",
    "client/gen/api.ts": "made by a tool\n",
    "docs/docs.json": "[]\n",
    "docs/first.mdx": "First.\n",
    "test.sh": "test ! -e broken\n",
    ".gitignore": "scratch/\n",
}


def violations(repo, *options):
    """Each as `rule file:line`."""
    found = repo.json("verify", *options, status=None)["violations"]
    return [f"{one['rule']} {one['file']}:{one['line']}" for one in found]


def at_work(repo, files=FILES, **options):
    repo.write(files | {"cos.toml": ""}).commit()
    agent = Agent(repo, **options)
    agent.start()
    agent.prompt()
    return agent


def outcomes(repo, rule):
    sql = """SELECT kind, count(*) FROM facts WHERE subject = ?
        AND kind IN ('checked', 'broken', 'mended', 'waived') GROUP BY kind"""
    return dict(repo.sql(sql, rule))
