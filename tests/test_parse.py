import pytest
from hypothesis import given
from hypothesis import strategies as st

from cos.corpus import globs, names
from cos.corpus.parse import parse
from cos.files import plain
from tests.support import NET


def rules(text):
    return {rule.id: rule for rule in parse("rules/a.md", text).rules}


def faults(text):
    return [(problem.code, problem.line) for problem in parse("rules/a.md", text).problems]


@pytest.mark.parametrize(
    "body",
    [
        "See [#b:c].",
        "- an item with [#B:C]",
        "> quoted [#b:c]",
        "| a | b |\n|---|---|\n| x | [#b:c] |",
        "[#b:c]: words",
        "**[#b:c]**",
        "[#b:c] (and more)",
        "[#b:c][no such link]",
        "<details>\n[#b:c]\n</details>",
        "An escaped backslash \\\\[#b:c]",
    ],
)
def test_these_are_dependencies(body):
    assert rules(f"# A [#a:a]\n\n{body}\n")["a:a"].requires == ("b:c",)


@pytest.mark.parametrize(
    "body",
    [
        "`[#b:c]`",
        "``a ` [#b:c]``",
        "```\n[#b:c]\n```",
        "    [#b:c]",
        "<!-- [#b:c] -->",
        "text <!-- two\nlines [#b:c] --> text",
        "\\[#b:c]",
        "[text](#b:c)",
        "[#b:c](https://example.com)",
        "[see [#b:c]](https://example.com)",
        "![#b:c](picture.png)",
        "[#b:c][ref]\n\n[ref]: https://example.com",
        "Fixed in [#123].",
    ],
)
def test_these_load_nothing(body):
    text = f"# A [#a:a]\n\n{body}\n"
    assert rules(text)["a:a"].requires == ()
    assert faults(text) == []


@pytest.mark.parametrize(
    ("heading", "rule_id"),
    [
        ("# Title [#Net:Retry_2.x]", "net:retry_2.x"),
        ("###### [tested] Title [#a:b] ##", "a:b"),
        ("[#a:b] Title\n=====", "a:b"),
        ("Title [#a:b][required]\n---", "a:b"),
        ("# Title [#規則:再試行]", "規則:再試行"),
        ("# Title [#नियम:पुनः]", "नियम:पुनः"),
        ("# Title [#cafe\u0301:x]", "caf\u00e9:x"),
    ],
)
def test_an_anchor_makes_a_rule(heading, rule_id):
    (rule,) = rules(f"{heading}\ntext\n").values()
    assert rule.id == rule_id
    assert rule.title == "Title"


def test_a_heading_without_anchor_belongs_to_the_enclosing_rule_even_after_a_child():
    found = rules("# A [#a:a]\none\n## B [#a:b]\ntwo\n## Notes\nthree\n### C [#a:c]\nfour\n")
    assert found["a:a"].text == "one\n## Notes\nthree"
    assert found["a:a"].children == ("a:b", "a:c")
    assert found["a:c"].trail == ("A", "Notes")


def test_evidence_and_force_are_inherited_separately():
    found = rules("# A [#a:a] [TRY] [Required]\n## B [#a:b] [tested]\n### C [#a:c] [useful]\n")
    assert [rule.tags for rule in found.values()] == [
        ("try", "required"),
        ("tested", "required"),
        ("tested", "useful"),
    ]


def test_a_withheld_item_takes_its_nested_items_and_dependencies_along():
    text = """\
# A [#a:a]
- keep
- **[try]** drop [#b:c]
  - nested
- [tested] keep too
- [try](link) stays
"""
    (variant,) = parse("a.md", text).unattended
    assert variant.text == "- keep\n- [tested] keep too\n- [try](link) stays"
    assert variant.requires == ()


@pytest.mark.parametrize(
    "fields",
    [
        "Paths: `a/**`, `*.{x,y}`",
        "\npaths:  a/** ,*.{x,y}",
        "**Paths:** `a/**`,\n`*.{x,y}`",
        "Paths: `a/**` (not `b/**`), *.{x,y}",
        "When: it goes to\nAWS.\nPaths: `a/**`\n  `*.{x,y}`",
        "When: it rains,\nand pours.\nPATHS:\n- `a/**`\n- `*.{x,y}`",
    ],
)
def test_fields_as_people_type_them(fields):
    found = parse("a.md", f"# A [#a:a]\n{fields}\n\nText.\nPaths: `late/**`\n").globs
    assert {glob.pattern for _, _, glob in found} == {"a/**", "*.{x,y}"}


@pytest.mark.parametrize(
    "header",
    [
        'paths: ["*.ts", a/**]',
        "paths: *.ts, a/**",
        "Paths:\n  - *.ts  # why\n  # note\n\t- 'a/**'",
        "paths: [*.ts,a/**]",
    ],
)
def test_front_matter_as_people_type_it(header):
    compiled = parse(
        "a.md",
        f"\n---\n{header}\nalways: 'True'\ndescription: a: b\n---\n# A [#a:a]\n## B [#a:b]\n",
    )
    assert {(rule, glob.pattern) for rule, _, glob in compiled.globs} == {
        ("a:a", "*.ts"),
        ("a:a", "a/**"),
    }
    assert compiled.always == ["a:a"]
    assert compiled.description == "a: b"
    assert compiled.problems == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("# A [#nocolon]\n", [("malformed-anchor", 1)]),
        ("# A [#a:b c]\n", [("malformed-anchor", 1)]),
        ("# A [a:b]\n", [("malformed-anchor", 1)]),
        ("# A [#a:b\n", [("malformed-anchor", 1)]),
        ("# A [#a:b] [#a:c]\n", [("malformed-anchor", 1)]),
        ("# A [#a:b]\n\none\ntwo [#a: c]\n", [("malformed-anchor", 4)]),
        ("# A [#a:b]\n\n##B [#a:c]\n", [("malformed-anchor", 3)]),
        ("# A [#a:b] [try] [tested]\n", [("conflicting-tags", 1)]),
        ("# A [#a:b]\n- [required] [useful] x\n", [("conflicting-tags", 2)]),
        ("# A [#a:b] [requird]\n", [("mistyped-tag", 1)]),
        ("# A [#a:b]\nPath: `a/**`\n## B [try]\n", [("mistyped-field", 2), ("mistyped-tag", 3)]),
        ("intro\n# A [#a:b]\n# B\n\nlost\n", [("orphan-text", 1), ("orphan-text", 5)]),
        ("<!-- note -->\n# Title\n## A [#a:b]\n", []),
        ("---\nalways: maybe\n---\n# A [#a:b]\n", [("bad-front-matter", 2)]),
        ('---\n\npaths: ["a/**"\n---\n# A [#a:b]\n', [("bad-front-matter", 3)]),
        ("# A [#a:b]\nPaths: `../x`\n", [("bad-glob", 2)]),
        ("# A [#a:b]\n```\n# B [#a:c]\n", [("unclosed-block", 2)]),
        ("# A [#a:b]\n```\n# B [#a:c]\n```\n", []),
    ],
)
def test_faults_name_their_line(text, expected):
    assert faults(text) == expected


@pytest.mark.parametrize(
    ("pattern", "yes", "no"),
    [
        ("*.{ts,tsx}", "a/.b/c.tsx", "a.tsv"),
        ("src/*.py", "src/a.py", "src/a/b.py"),
        ("src/**/*.py", "src/a.py", "lib/src/a.py"),
        ("./docs/", "docs/a/b.md", "docs2/a.md"),
        ("src/net", "src/net/a.py", "src/network.py"),
        ("Makefile", "a/Makefile", "a/Makefile.am"),
        (globs.literal("app/[id]") + "/**", "app/[id]/page.tsx", "app/i/page.tsx"),
        ("src/**,!src/gen/**", "src/a.py", "src/gen/a.py"),
    ],
)
def test_globs(pattern, yes, no):
    compiled = globs.compile_all(globs.split(pattern))
    assert any(glob.matches(yes) for glob in compiled)
    assert not any(glob.matches(no) for glob in compiled)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("ui.contract.feedback.rules.md", ("ui", "contract", "feedback", "rules")),
        ("rules/adr.rules.md", ("adr", "", "", "rules")),
        ("hotkey.projection.assignments.md", ("hotkey", "assignments", "", "projection")),
        ("ui.drift.old.context.md", ("ui", "drift", "old", "context")),
        ("Notes.MD", ("notes", "", "", "rules")),
    ],
)
def test_file_names(name, expected):
    assert names.axes(name) == names.Axes(*expected)


@pytest.mark.parametrize("end", ["\r\n", "\r"])
def test_a_bom_and_other_line_ends_change_nothing(end):
    assert parse("a.md", plain("\ufeff" + NET.replace("\n", end))) == parse("a.md", NET)


@given(st.lists(st.tuples(st.integers(1, 6), st.booleans()), max_size=25))
def test_each_line_belongs_to_the_innermost_anchored_heading(headings):
    text = ""
    owners = {}
    around = []  # The level and the id of each open heading; one without an anchor has no id.
    for number, (level, is_anchored) in enumerate(headings):
        rule_id = f"n:r{number}" if is_anchored else ""
        anchor = f"[#{rule_id}]" if is_anchored else ""
        text += f"{'#' * level} H {anchor}\nline-{number}.\n"
        while around and around[-1][0] >= level:
            around.pop()
        around.append((level, rule_id))
        anchored = [outer_id for _, outer_id in around if outer_id]
        owners[number] = anchored[-1:]
    found = rules(text)
    for number, owner in owners.items():
        assert [rule.id for rule in found.values() if f"line-{number}." in rule.text] == owner


SCRAPS = [
    *["# ", "## ", "- ", "> ", "`", "```", "\n", "\n\n", "\t", "    ", "===", "<!--", "-->"],
    *["[#a:b]", "[#", "]", "[try]", "---\n", "Paths: ", "paths:", "Replaced by: "],
    *'{,*\\|()é"!:',
]


@given(st.lists(st.sampled_from(SCRAPS), max_size=60).map("".join))
def test_any_text_parses_and_every_place_is_in_the_file(text):
    compiled = parse("a.md", text)
    places = [*compiled.rules, *compiled.problems, *compiled.references]
    assert all(1 <= place.line <= text.count("\n") + 1 for place in places)


@given(
    st.lists(st.sampled_from([*SCRAPS, "\n|-|-|\n", "\\|", "[#a:b] "]), max_size=40).map("".join)
)
def test_every_reference_is_placed_where_it_stands(text):
    lines = f"# A [#a:a]\n{text}".split("\n")
    for reference in parse("a.md", "\n".join(lines)).references:
        line = lines[reference.line - 1]
        assert line[reference.column - 1 :].startswith("[#")
