"""The questions that a fitted `Recommender` answers."""

from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from rating_logs import ids, tastes

from eckart import Recommender


def test_newcomers_to_the_films(films):
    for liked in ("the matrix", "ALIEN", 3):
        assert {*ids(films.recommend_for({liked: 5}, 2)), films._items.find(liked) + 1} == {1, 2, 3}
    assert (
        ids(films.recommend_for({"Alien": 1, "amelie": 5}, 1))
        == ids(films.similar("Amélie", 1))
        == [4]
    )
    assert ids(films.because({"Serenity": 5, "Amelie": 4}, "Matrix", 1)) == [3]


@settings(max_examples=40)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["a", "b", 7, (1, 2)]),
            st.integers(0, 6),
            st.sampled_from([1, 2, 5, None]),
        ),
        min_size=1,
        max_size=25,
    ),
    st.integers(1, 9),
)
def test_any_small_log(rows, n):
    users, items, ratings = zip(*rows, strict=True)
    model = Recommender().fit(users, items, ratings)
    for user, found in zip(
        [*model.users, "new"], model.recommend([*model.users, "new"], n), strict=True
    ):
        unseen = set(items) - {item for u, item, _ in rows if u == user}
        assert len(set(ids(found)) & unseen) == len(found) == min(n, len(unseen))
        assert [x for _, x in found] == sorted((x for _, x in found), reverse=True)
    if latest := [r for r in {row[:2]: row[2] for row in rows}.values() if r]:
        predicted = model.predict([*users, "new", users[0]], [*items, items[0], "new"])
        assert ((min(latest) <= predicted) & (predicted <= max(latest))).all()
    # The first singular value is at least any one entry, and at most the norm of them all.
    pair_count = len({row[:2] for row in rows})
    strength = model.concepts()[0].strength
    assert max(latest, default=1) - 1e-6 <= strength <= 5 * pair_count**0.5 + 1e-6


def test_ranking_by_rating_and_one_user():
    model = Recommender().fit(*tastes(60, 40))
    found = model.recommend(5, by="rating")
    assert_allclose([x for _, x in found], model.predict(5, ids(found)), 1e-5)
    assert ids(model.recommend(5)) == ids(model.recommend()[model.users.index(5)])
