"""Prints arena-rank's least time, after compiling, and its scores for a table of wins."""

import json
import math
import sys
import time

import pandas as pd
from arena_rank.models.bradley_terry import BradleyTerry
from arena_rank.utils.data_utils import PairDataset


def main() -> None:
    games, times = pd.read_csv(sys.argv[1], dtype=str).assign(winner="model_a"), []
    for _ in range(3):
        began = time.perf_counter()
        dataset = PairDataset.from_pandas(games, reweighted=False)
        found = BradleyTerry(len(dataset.competitors)).compute_ratings_and_cis(dataset)
        scores = [rating * math.log(10) / 400 for rating in found["ratings"].tolist()]
        times.append(time.perf_counter() - began)
    print(json.dumps([min(times), dict(zip(found["competitors"], scores, strict=True))]))


if __name__ == "__main__":
    main()
