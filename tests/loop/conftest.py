import pytest

from tests.loop.support import JUDGE, task_list


@pytest.fixture
def repo(repo):
    """A committed project whose task `a` is done when there is a file `a.done`."""
    return repo.write({"tasks.md": task_list("a"), "judge.sh": JUDGE}).commit()
