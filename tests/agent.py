"""An agent as Claude Code's hooks see it, without the client: quick, and able to do what no client would."""

import json
import re
import uuid

LIMIT = 30_000


def page_commands(text):
    return list(
        dict.fromkeys(
            line.strip() for line in text.splitlines() if re.search(r"^\S*cos .*--page \d+$", line)
        )
    )


def big_corpus(rules=40, size=5000):
    """One root whose closure is `rules` times `size` bytes. Each rule ends in a word that stands nowhere else."""
    body = "".join(f"Line {n} of a long rule, é.\n" for n in range(size // 28))
    return "# Big [#big:all]\n\n" + "".join(
        f"## Rule {n} [#big:r{n}]\n{body}END-OF-{n}.\n\n" for n in range(rules)
    )


class Agent:
    def __init__(self, project, session=None, agent=None, attended=False, env=None, limit=LIMIT):
        self.project, self.session, self.agent, self.limit = (
            project,
            session or str(uuid.uuid4()),
            agent,
            limit,
        )
        self.env = {"CLAUDE_CODE_SESSION_ATTENDED": str(int(attended)), **(env or {})}
        self.cwd, self.turn, self.seen, self.notices = project.root, "t0", "", []
        self.transcript = project.home / f"{self.session}.jsonl"

    def hook(self, event, **fields):
        payload = {
            "hook_event_name": event,
            "session_id": self.session,
            "cwd": str(self.cwd),
            "prompt_id": self.turn,
        }
        payload |= {"transcript_path": str(self.transcript), **fields}
        if self.agent:
            payload |= {"agent_id": self.agent, "agent_type": "general-purpose"}
        env = self.env | {"CLAUDE_PROJECT_DIR": str(self.project.root)}
        printed = self.project.cos("hook", "claude-code", stdin=json.dumps(payload), env=env).stdout
        reply = json.loads(printed or "{}")
        self.notices += [reply["systemMessage"]] if "systemMessage" in reply else []
        specific = reply.get("hookSpecificOutput", {})
        assert specific.get("permissionDecision", "deny") == "deny"
        assert len(specific.get("additionalContext", "")) <= 10_000
        self.seen += specific.get("additionalContext", "") + "\n"
        return specific

    def context(self, event, **fields):
        return self.hook(event, **fields).get("additionalContext", "")

    def start(self, source="startup"):
        self.seen = self.seen if source == "resume" else ""
        return (
            self.context("SubagentStart")
            if source == "subagent"
            else self.context("SessionStart", source=source)
        )

    def prompt(self, text="Go on."):
        self.turn = str(uuid.uuid4())
        return self.context("UserPromptSubmit", prompt=text)

    def stop(self, message=""):
        return self.hook("SubagentStop" if self.agent else "Stop", last_assistant_message=message)

    def denial(self, path="a.py"):
        """Why a Write is denied; empty if it goes through."""
        reply = self.hook(
            "PreToolUse", tool_name="Write", tool_input={"file_path": str(self.project / path)}
        )
        return reply.get("permissionDecisionReason", "")

    def bash(self, *commands, prefix=()):
        """One message of shell calls. Returns their results and what the hook added."""
        calls = []
        for command in commands:
            call = {
                "tool_name": "Bash",
                "tool_input": {"command": command},
                "tool_use_id": str(uuid.uuid4()),
            }
            reply = self.hook("PreToolUse", **call)
            output = reply.get("permissionDecisionReason")
            if output is None:
                command = reply.get("updatedInput", call["tool_input"])["command"]
                env = self.env | {"CLAUDE_CODE_SESSION_ID": self.session}
                done = self.project.run([*prefix, "bash", "-c", command], env=env, cwd=self.cwd)
                output = (done.stdout + done.stderr).strip()
                if len(output.encode()) > self.limit:
                    output = f"<persisted-output>\nOutput too large.\n\nPreview:\n{output[: min(2000, self.limit // 2)]}"
            calls.append(call | {"tool_response": output})
        outputs = "\n".join(call["tool_response"] for call in calls) + "\n"
        self.seen += outputs
        return outputs + self.context("PostToolBatch", tool_calls=calls)

    def follow(self, text, **options):
        """Run the page commands in a text, and those in their results. Returns the number of round trips."""
        trips = 0
        while commands := page_commands(text):
            text, trips = self.bash(*commands, **options), trips + 1
            assert trips < 40
        return trips

    def anchor(self, arguments="--none", **options):
        self.follow(self.bash(f"cos anchor {arguments}", **options), **options)
        return self

    def opened(self, arguments="--none"):
        self.start()
        return self.anchor(arguments)

    def status(self):
        return next(
            s
            for s in self.project.json("status")["sessions"]
            if s["agent"] == (self.agent or self.session)
        )

    def report(self):
        return next(
            s for s in self.project.json("report")["sessions"] if s["session"] == self.session
        )

    def facts(self, kind):
        sql = "SELECT subject FROM facts WHERE kind = ? AND agent = ? ORDER BY at"
        return [subject for (subject,) in self.project.sql(sql, kind, self.agent or self.session)]
