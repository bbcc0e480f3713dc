"""An agent as Claude Code's hooks see it, without the client. It can do what no client would."""

import json
import re
import uuid

OUTPUT_LIMIT = 30_000  # Bytes of a command's output that Claude Code passes on.


def page_commands(text):
    lines = [line.strip() for line in text.splitlines()]
    return [line for line in dict.fromkeys(lines) if re.search(r"^\S*cos .*--page \d+$", line)]


def big_corpus(rules=40, size=5000):
    """One root with `rules` children of `size` bytes. Each ends in a word that is its own."""
    body = "".join(f"Line {number} of a long rule, é.\n" for number in range(size // 28))
    sections = [f"## Rule {n} [#big:r{n}]\n{body}END-OF-{n}.\n\n" for n in range(rules)]
    return "# Big [#big:all]\n\n" + "".join(sections)


class Agent:
    def __init__(
        self,
        project,
        session=None,
        agent=None,
        attended=False,
        env=None,
        limit=OUTPUT_LIMIT,
        kind="general-purpose",
    ):
        self.project = project
        self.session = session or str(uuid.uuid4())
        self.agent = agent  # Its id, if it is a subagent.
        self.kind = kind  # Of subagent.
        self.limit = limit
        self.env = {"CLAUDE_CODE_SESSION_ATTENDED": str(int(attended)), **(env or {})}
        self.began_in = project.root
        self.cwd = project.root
        self.turn = "t0"
        self.transcript = project.home / f"{self.session}.jsonl"
        self.seen = ""  # All that the model has been sent.
        self.notices = []  # What the user has been shown.

    def hook(self, event, *options, **fields):
        payload = {
            "hook_event_name": event,
            "session_id": self.session,
            "cwd": str(self.cwd),
            "prompt_id": self.turn,
            "transcript_path": str(self.transcript),
            **fields,
        }
        if self.agent:
            payload |= {"agent_id": self.agent, "agent_type": self.kind}
        env = self.env | {"CLAUDE_PROJECT_DIR": str(self.began_in)}
        words = ["hook", "claude-code", *options]
        printed = self.project.cos(*words, stdin=json.dumps(payload), env=env).stdout
        reply = json.loads(printed or "{}")
        if "systemMessage" in reply:
            self.notices.append(reply["systemMessage"])
            assert "cos failed" not in reply["systemMessage"]
        specific = reply.get("hookSpecificOutput", {})
        assert specific.get("permissionDecision", "deny") == "deny"  # cos never allows.
        assert len(specific.get("additionalContext", "")) <= 10_000
        assert len(specific.get("permissionDecisionReason", "")) <= 51_000
        self.seen += specific.get("additionalContext", "") + "\n"
        return specific | {key: reply[key] for key in reply.keys() & {"decision", "reason"}}

    def context(self, event, **fields):
        return self.hook(event, **fields).get("additionalContext", "")

    def start(self, source="startup"):
        if source != "resume":
            self.seen = ""
        if source == "subagent":
            return self.context("SubagentStart")
        return self.context("SessionStart", source=source)

    def prompt(self, text="Go on."):
        self.turn = str(uuid.uuid4())
        return self.context("UserPromptSubmit", prompt=text)

    def stop(self, message=""):
        return self.hook("SubagentStop" if self.agent else "Stop", last_assistant_message=message)

    def denial(self, path="a.py"):
        """Why a Write is denied; empty if it goes through. Rules in a denial reach the model."""
        denial = self.try_to_write(path)
        if "COS_DELIVERY" in denial:
            self._report_write(denial)
        return denial

    def try_to_write(self, path):
        arguments = {"file_path": str(self.project / path)}
        reply = self.hook("PreToolUse", tool_name="Write", tool_input=arguments)
        return reply.get("permissionDecisionReason", "")

    def write(self, path="a.py"):
        """A message with one Write, whose result goes to the model. Returns the denial."""
        denial = self.try_to_write(path)
        self._report_write(denial)
        return denial

    def _report_write(self, denial):
        self.seen += denial
        call = {"tool_name": "Write", "tool_input": {}, "tool_response": denial or "Written."}
        self.hook("PostToolBatch", tool_calls=[call])

    def use(self, tool, **arguments):
        """A message with one edit, which is carried out unless it is denied. Returns the denial."""
        reply = self.hook("PreToolUse", tool_name=tool, tool_input=arguments, tool_use_id="edit")
        denial = reply.get("permissionDecisionReason", "")
        if not denial and "file_path" in arguments:
            path = self.project / arguments["file_path"]
            text = arguments.get("content")
            if text is None:
                text = path.read_text().replace(arguments["old_string"], arguments["new_string"])
            self.project.write({path: text})
        self._report_write(denial)
        return denial

    def put(self, path, text):
        return self.use("Write", file_path=str(self.project / path), content=text)

    def replace(self, path, old, new):
        return self.use("Edit", file_path=str(self.project / path), old_string=old, new_string=new)

    def sent_back(self):
        """Why it may not end its turn; empty if it may."""
        return self.stop().get("reason", "")

    def read(self, *paths):
        """A message that reads files. Returns what the hook added."""
        added = ""
        calls = []
        for path in paths:
            arguments = {"file_path": str(self.project / path)}
            added += self.context("PreToolUse", tool_name="Read", tool_input=arguments)
            calls.append({"tool_name": "Read", "tool_input": arguments, "tool_response": "Text."})
        return added + self.context("PostToolBatch", tool_calls=calls)

    def bash(self, *commands, prefix=()):
        """One message of shell calls. Returns their results, and what the hook added."""
        calls = [self._shell_call(command, prefix) for command in commands]
        outputs = "\n".join(call["tool_response"] for call in calls) + "\n"
        self.seen += outputs
        return outputs + self.context("PostToolBatch", tool_calls=calls)

    def _shell_call(self, command, prefix):
        call = {
            "tool_name": "Bash",
            "tool_input": {"command": command},
            "tool_use_id": str(uuid.uuid4()),
        }
        reply = self.hook("PreToolUse", **call)
        if "permissionDecisionReason" in reply:
            return call | {"tool_response": reply["permissionDecisionReason"]}
        command = reply.get("updatedInput", call["tool_input"])["command"]
        env = self.env | {"CLAUDE_CODE_SESSION_ID": self.session}
        done = self.project.run([*prefix, "bash", "-c", command], env=env, cwd=self.cwd)
        output = (done.stdout + done.stderr).strip()
        if done.returncode:
            output = f"Exit code {done.returncode}\n{output}"
        if len(output.encode()) > self.limit:
            preview = output[: min(2000, self.limit // 2)]
            output = f"<persisted-output>\nOutput too large.\n\nPreview:\n{preview}"
        return call | {"tool_response": output}

    def follow(self, text, **options):
        """Run the page commands in a text, and those in their results. Returns the round trips."""
        trips = 0
        while commands := page_commands(text):
            text = self.bash(*commands, **options)
            trips += 1
            assert trips < 40
        return trips

    def anchor(self, arguments="--none", **options):
        self.follow(self.bash(f"cos anchor {arguments}", **options), **options)
        return self

    def opened(self, arguments="--none"):
        self.start()
        return self.anchor(arguments)

    def status(self):
        sessions = self.project.json("status")["sessions"]
        return next(one for one in sessions if one["agent"] == (self.agent or self.session))

    def report(self):
        sessions = self.project.json("report")["sessions"]
        return next(one for one in sessions if one["session"] == self.session)

    def facts(self, kind):
        sql = "SELECT subject FROM facts WHERE kind = ? AND agent = ? ORDER BY at"
        return [subject for (subject,) in self.project.sql(sql, kind, self.agent or self.session)]
