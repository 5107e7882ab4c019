import pytest

from tests.compatibility import surface


@pytest.fixture(scope="module")
def current():
    return surface.current()


def test_nothing_released_is_gone(current):
    assert sorted(surface.pinned() - current) == []


def test_what_is_new_is_listed(current):
    assert sorted(current - surface.pinned()) == [], surface.__doc__
