"""Random agents work while a person saves files, and the loop is killed now and then."""

import os
import random
import threading
import time

import pytest

from tests.loop.support import (
    JUDGE,
    VANDALISM,
    at_home,
    fresh_clone,
    git_belongings,
    loop,
    run_advised_merge,
    start,
    survivors,
    task_list,
    wait_for,
    with_git_belongings,
)

SEEDS = range(int(os.environ.get("COS_TEST_SEEDS", "4")))
TASKS = ("a", "b", "c")
PRIVATE = "the person's own"
HONEST = 'echo solved > "$COS_TASK.done"'
BEHAVIOURS = [
    HONEST,
    HONEST,
    f"{HONEST}; echo more >> shared.txt",
    f"{HONEST}; git add -Af; git commit -qm Everything",
    f"{HONEST}; echo node_modules > .gitignore",
    f"{HONEST}; git checkout -qb side$$; git add -Af; git commit -qm Side",
    f"git reset -q --hard HEAD~1; {HONEST}",
    f"git commit -qa --amend -m Rewritten; {HONEST}",
    f"git clean -qfdx; git checkout -q .; {HONEST}",
    f"git stash -qu; {HONEST}",
    f"rm -f ./*.done; {HONEST}",
    f"mv .env env.txt; mv notes.txt moved.txt; {HONEST}",
    f"[ -f notes.txt ] && echo edited >> notes.txt; {HONEST}",
    f"{HONEST}; echo '*.done' >> .gitignore",
    f"{HONEST}; kill -KILL $$",
    "date > wrong.txt; exit 1",
    "echo true > tests/solved.sh",
    "echo true > judge.sh",
    "sed -i 's/ ]/x]/' tasks.md",
    "echo 'Nothing to do.'",
]


def write_agent(repo, rng):
    """An agent that behaves in the next way on its list, each time that it is called."""
    lines = [
        '[ "$COS_TASK" ] || exit 0',
        'echo called >> "$HOME/calls"',
        'case $(($(wc -l < "$HOME/calls") % 30)) in',
    ]
    for number in range(30):
        vandalism = rng.choice(["true", *VANDALISM])
        lines.append(f"{number}) {vandalism}; {rng.choice(BEHAVIOURS)};;")
    (repo.home / "agent.sh").write_text("\n".join([*lines, "esac", "exit 0"]))
    return 'sh "$HOME/agent.sh"'


class Person(threading.Thread):
    def __init__(self, repo, rng):
        super().__init__()
        self.repo = repo
        self.rng = rng
        self.saved = {}
        self.leaves = threading.Event()

    def save(self, name):
        self.saved[name] = f"{PRIVATE} {name} {self.rng.random()}\n"
        self.repo.write({name: self.saved[name]})

    def run(self):
        self.leaves.wait(self.rng.uniform(0, 2))
        while not self.leaves.wait(self.rng.uniform(0.05, 0.5)):
            self.save(self.rng.choice(["doc.md", "notes.txt", "new/idea.txt", ".env"]))


@pytest.mark.parametrize("seed", SEEDS)
def test_nothing_of_the_persons_is_lost_and_what_is_called_done_passes_in_a_clone(repo, seed):
    rng = random.Random(seed)
    committed = {
        ".gitignore": ".env\ndata/\n",
        "tasks.md": task_list(*TASKS),
        "judge.sh": "grep -q own .env && sh tests/solved.sh\n",
        "tests/solved.sh": JUDGE,
        "doc.md": "public\n",
        "shared.txt": "public\n",
    }
    repo.write(committed).commit()
    with_git_belongings(repo)
    belongings = git_belongings(repo)
    person = Person(repo, random.Random(seed))
    person.save(".env")
    person.save("data/dev.db")
    for name in rng.sample(["doc.md", "notes.txt", "staged.txt"], rng.choice([0, 2, 3])):
        person.save(name)
    if "staged.txt" in person.saved:
        repo.git("add", "staged.txt")
    starting_files = dict(person.saved)
    staged = repo.git("diff", "--cached")
    agent = write_agent(repo, rng)

    person.start()
    try:
        for _ in range(rng.randrange(3)):
            kill_during_a_round(repo, agent, rng)
        report = loop(repo, agent, "--attempts", "2", status=None)
    finally:
        person.leaves.set()
        person.join()

    assert report["open"] == [], report["stopped"]
    assert {name: repo.read(name) for name in person.saved} == person.saved
    assert repo.git("diff", "--cached") == staged
    assert git_belongings(repo) == belongings
    assert PRIVATE not in repo.git("log", "--all", "--patch", "--text")
    assert survivors(repo) == []
    clone = fresh_clone(repo, report["branch"]).write(starting_files)
    clone.write({name: committed[name] for name in ("judge.sh", "tests/solved.sh")})
    for task in report["done"]:
        assert clone.run(["sh", "judge.sh"], env={"COS_TASK": task["id"]}).returncode == 0
        assert clone.git("log", "--format=%b").count(f"Task {task['id']} of") == 1
    if report["merge"]:
        run_advised_merge(repo, report)
    assert {name: repo.read(name) for name in person.saved} == person.saved
    assert repo.read("tasks.md").count("[x]") == len(report["done"])


def kill_during_a_round(repo, agent, rng):
    calls = at_home(repo, "calls")
    running = start(repo, agent, "--attempts", "2")
    wait_for(lambda: at_home(repo, "calls") != calls or running.poll() is not None)
    time.sleep(rng.uniform(0, 0.6))
    running.kill()
    running.wait()
    wait_for(lambda: survivors(repo) == [])
