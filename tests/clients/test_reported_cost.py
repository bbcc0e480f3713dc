"""The report's count of extra requests, in the real clients."""


def test_steps_spent_on_cos_are_counted_once_each(rig):
    def model(_):
        yield rig.write("a.out") + rig.write("b.out")  # Both are denied.
        yield rig.shell("cos anchor net:jitter", "ls")
        yield rig.shell("ls", "cos anchor net:timeouts")
        yield rig.shell("cos anchor net:retry", "cos anchor --add net:fail-fast")
        yield rig.write("a.out")

    rig.install().play(model)
    rig.run()
    causes = rig.project.sql("SELECT detail FROM facts WHERE kind = 'extra-request' ORDER BY at")
    assert causes == [("denial",), ("anchor",)]
    assert rig.session()["denials"] == 2
    assert rig.session()["extra_requests"] == 2
