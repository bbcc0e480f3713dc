import pytest

from cos.record import Record


class Point(Record):
    x: int
    y: int = 0


def test_a_record_is_a_value():
    assert Point(1).but(y=2) == Point(x=1, y=2)
    assert Point(1) != Point(2)
    assert len({Point(1), Point(1, 0)}) == 1


def test_a_record_cannot_be_changed():
    with pytest.raises(AttributeError):
        Point(1).x = 2


@pytest.mark.parametrize(
    "mistake",
    [
        lambda: Point(),
        lambda: Point(1, z=2),
        lambda: Point(1, x=2),
        lambda: Point(1, 2, 3),
        lambda: Point(1).but(z=2),
    ],
)
def test_missing_and_unknown_fields_are_refused(mistake):
    with pytest.raises(TypeError):
        mistake()
