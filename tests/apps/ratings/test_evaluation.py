"""How well a model does on ratings that it has not seen."""

from rating_logs import tastes

from eckart import Recommender


def test_it_beats_the_baselines():
    result = Recommender.evaluate(*tastes())
    assert result.rmse < 0.8 * result.bias_rmse
    assert result.ndcg > 1.5 * result.popularity_ndcg
    assert result.recall > 1.5 * result.popularity_recall


def test_real_logs(data):
    films = Recommender.evaluate(data / "ratings/ml-latest-small/ratings.csv", split="random")
    music = Recommender.evaluate(data / "ratings/lastfm-2k/user_artists.dat")
    assert films.rmse <= 0.825
    assert films.ndcg >= 0.365
    assert music.ndcg >= 0.245
