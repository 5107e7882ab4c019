import inspect
import typing

import pytest

import aieprof
from tests.compatibility import surface


@pytest.fixture(scope="module")
def current():
    return surface.current()


def test_nothing_released_is_gone(current):
    assert sorted(surface.pinned() - current) == []


def test_what_is_new_is_listed(current):
    assert sorted(current - surface.pinned()) == [], surface.__doc__


@pytest.mark.parametrize("name", sorted(set(aieprof.__all__) - {"event"}))
def test_the_annotations_of_a_public_name_can_be_resolved(name):
    value = getattr(aieprof, name)
    assert typing.get_type_hints(value).keys() >= inspect.get_annotations(value).keys()
