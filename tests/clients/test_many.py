"""Two real clients in one project."""

import threading


def test_a_second_agents_edit_is_denied_and_its_slot_reaches_the_first(rig):
    claimed = threading.Event()
    noted = threading.Event()
    second = type(rig)(rig.project)

    def owner(_):
        yield from rig.anchor("--none --target 'Own the source'")
        text = yield rig.shell("cos claim 'src/**'")
        assert "Claimed src/**" in text
        claimed.set()
        assert noted.wait(90)
        yield rig.shell("true")
        text = yield rig.write("src/owner.txt")
        assert text.count("Please add a rate") == 1

    def other(_):
        yield from second.anchor("--none")
        text = yield second.write("src/other.txt")
        assert "Own the source" in text
        yield second.shell("cos slot src/other.txt 'Please add a rate'")

    rig.install().play(owner)
    first = threading.Thread(target=rig.run)
    first.start()
    try:
        assert claimed.wait(60), rig.errors
        second.play(other)
        second.run()
    finally:
        noted.set()
        first.join()
        second.close()
    rig.raise_errors()
    assert sorted(path.name for path in (rig.project / "src").glob("*.txt")) == ["owner.txt"]
    assert rig.project.json("site")["claims"] == []
