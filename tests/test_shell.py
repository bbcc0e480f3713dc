import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cos.shell import patch
from cos.shell.effects import ANY_FILE, UNKNOWN
from cos.shell.script import Script


def writes(command, cwd="/p"):
    found = set()
    for path in Script(command, cwd).writes:
        if path.startswith(cwd):
            found.add(os.path.relpath(path, cwd).replace(UNKNOWN, "?").replace(ANY_FILE, "..."))
    return sorted(found)


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("echo x > a; echo y >> 'b c'; make &> \"d\"/e; ls 2>f >|g", ["a", "b c", "d/e", "f", "g"]),
        ("cat <<'EOF' > a\nrm b > c\nEOF", ["a"]),
        ("cat > a <<EOF\nx\nEOF\ntouch b", ["a", "b"]),
        ("echo x | sudo tee -a a b >/dev/null", ["a", "b"]),
        ("sed -Ei.bak 's/a/b/' a; sed -i '' -e s/x/y/ b; perl -pi -e 's/a/b/' c", ["a", "b", "c"]),
        ("cp -r /x/a b; mv c d/; rm -rf -- -e; /bin/ln -s /x f", ["-e", "b", "c", "d/c", "f"]),
        ("cd sub && echo x > a; (cd /tmp; touch b); touch c", ["sub/a", "sub/c"]),
        ('F=a; echo x > $F; echo y > "src/$(date).txt"; touch $PWD/b', ["a", "b", "src/*.txt"]),
        (
            "cd /tmp && ls && cd - && echo x > a; pushd /tmp; popd; touch b; { cd /tmp; ls; } > c",
            ["a", "b", "c"],
        ),
        (
            "touch src/{a,b}/n; cp c{,.bak}; perl -pi -e's/a/b/' d",
            ["c.bak", "d", "src/a/n", "src/b/n"],
        ),
        ("git pull --stat", ["..."]),
        ("sed -i s/a/b/ $(git ls-files)", ["..."]),
        ('for f in a b; do rm "$f"; done', ["a", "b"]),
        ("bash -lc 'echo x > a'; eval touch b; env X=1 timeout 5 dd if=/x of=c", ["a", "b", "c"]),
        (
            "find src -name '*.o' -delete; find lib -exec rm {} +; ls | xargs -n1 sed -i s/a/b/",
            ["...", "lib/...", "src/..."],
        ),
        (
            "git -C sub restore a; git checkout HEAD -- b; git mv c d; git apply x.diff",
            ["...", "b", "c", "d", "sub/a"],
        ),
        ("echo x >! a; echo y >>!b", ["a", "b"]),
        ("apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: a\n+x\n*** End Patch\nEOF", ["a"]),
        (
            "if [[ -f x ]]; then echo $(touch a); fi; curl -sSo b example.com; tar xzf /x.tgz",
            ["...", "a", "b"],
        ),
    ],
)
def test_visible_writes(command, expected):
    assert writes(command) == expected


@pytest.mark.parametrize(
    "command",
    [
        "ls > /dev/null 2>&1; cat a | grep '>' | sort; echo 'rm a' \"> b\" >&2",
        "sed -n 1,5p a; awk '$1 > 2' a; [[ a > b ]]; echo $((1 > 2)); perl -Mstrict -e 1",
        "cp a /tmp/b; cd /tmp && rm a; tee /tmp/log; command -v rm; find . -name rm",
        "git status; git diff > /tmp/d; git checkout -b new; git stash list",
        "git restore --staged a; git clean -n",
        "ls | xargs -I{} cp {} /tmp/out/; find /tmp/x | xargs rm",
        "cp /tmp/a{,.bak}; env -C /tmp touch x",
        "tar -xOf a; tar xf a --to-stdout; tar xf a -C/tmp; unzip -Z1 a",
        "git apply --numstat a; git rm -n a",
        "cat <<EOF\n> quoted\nEOF",
        "T=$(mktemp -d); echo x > $T/a; cd $T; touch b",
    ],
)
def test_reading_is_never_a_write(command):
    assert writes(command) == []


def test_globs_expand_to_the_files_they_match(project):
    project.write({"src/a.py": "", "src/b.py": "", "src/c.txt": ""})
    assert writes("rm src/*.py", str(project.root)) == ["src/a.py", "src/b.py"]


def test_a_patch_names_every_file_and_added_text_names_none():
    text = "*** Begin Patch\r\n*** Update File: a b\r\n*** Move to: c\n"
    text += "+*** Add File: no\n*** Delete File: d\n"
    assert patch.paths(text) == ("a b", "c", "d")


SCRAPS = "cd rm mv cp sed -i -t git -C find -exec xargs bash -c tar for in do done eval "
SCRAPS += "a $a $( ) ( ' \" ` > << | ; && = \\ \n"

WORDS = st.sampled_from([*SCRAPS.split(" "), "\ud800", "\0", "*", "{a,"])


@given(st.lists(WORDS, max_size=14).map(" ".join))
def test_any_command_can_be_read(command):
    assert all(map(os.path.isabs, Script(command, "/nowhere").writes))
