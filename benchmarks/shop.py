"""A simulated shop's log, in which people buy the same things again."""

import numpy as np
import pandas as pd

DAY = 86_400
START = 1_700_000_000  # in Unix time
DAYS = 365
TASTES = 30
HABIT = 0.6  # the chance that a consumable is one of the customer's earlier ones
MEMORY = 25  # purchases, after which an earlier one is less likely to be bought again by e


def shop_log(seed: int, customers: int = 3000, products: int = 4000) -> pd.DataFrame:
    """Draw a year of baskets. Products have seasons, and half of them are never bought twice."""
    rng = np.random.default_rng(seed)
    popularity = 1 / (rng.permutation(products) + 20.0)
    kinds = rng.integers(TASTES, size=products)
    peaks = rng.uniform(0, DAYS, products)
    lengths = rng.choice([40, 120, 10_000], products)
    is_consumable = rng.random(products) < 0.5
    weeks = np.arange(0, DAYS, 7)[:, None]
    appeal = popularity * (0.05 + np.exp(-(((weeks - peaks) / lengths) ** 2)))

    rows = []
    for customer in range(customers):
        liking = 0.02 + rng.dirichlet(np.full(TASTES, 0.1))[kinds]
        staples: list[int] = []
        visit_count = 1 + int(rng.lognormal(1.8, 0.8))
        for day in np.sort(rng.uniform(0, DAYS, visit_count)):
            chances = (appeal[int(day) // 7] * liking).cumsum()
            basket = set()
            for draw in rng.random(1 + rng.poisson(4)):
                if staples and rng.random() < HABIT:
                    back = int(rng.exponential(MEMORY)) % len(staples)
                    basket.add(staples[-1 - back])
                else:
                    basket.add(int(chances.searchsorted(draw * chances[-1])))
            staples += [product for product in basket if is_consumable[product]]
            rows += [(customer, product, int(START + day * DAY)) for product in basket]
    return pd.DataFrame(rows, columns=["user", "item", "time"])
