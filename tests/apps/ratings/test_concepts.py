"""The concepts of a log."""

from numpy.testing import assert_allclose
from rating_logs import ids


def test_the_films_have_two_concepts(films):
    first, second = films.concepts()
    assert_allclose([first.strength, second.strength], [12.4810, 9.5086], 1e-4)
    assert sorted(ids(first.items)) == [1, 2, 3]
    assert sorted(ids(first.users)) == [1, 2, 3, 4]
    assert sorted(ids(second.items)) == [4, 5]
    assert sorted(ids(second.users)) == [5, 6, 7]
    assert first.opposite == second.opposite == []
