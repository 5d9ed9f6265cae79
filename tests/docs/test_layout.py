import random
from itertools import pairwise

import pytest

from sqlkiln.docs.layout import LANE, ROW, lay_out


@pytest.mark.parametrize("seed", range(5))
def test_edges_run_left_to_right_and_nothing_overlaps(seed):
    chance = random.Random(seed)
    parents = {f"n{n}": [f"n{p}" for p in chance.sample(range(n), min(n, chance.randrange(4)))] for n in range(120)}
    places = lay_out(parents)
    spans = {}
    for id, place in places.items():
        for parent in map(places.get, parents[id]):
            assert parent.layer < place.layer <= parent.layer + len(parent.heights)
        for step, height in enumerate(place.heights):
            half = (LANE if step else ROW) / 2
            spans.setdefault(place.layer + step, []).append((height - half, height + half))
    assert all(upper[1] <= lower[0] for layer in spans.values() for upper, lower in pairwise(sorted(layer)))


def test_separate_chains_run_straight():
    places = lay_out({"a": [], "b": [], "from_b": ["b"], "from_a": ["a"]})
    assert places["a"].heights == places["from_a"].heights != places["b"].heights == places["from_b"].heights


def test_lanes_do_not_grow_with_the_square_of_a_deep_graph():
    chain = {f"n{n}": [f"n{n - 1}"] if n else [] for n in range(1100)}
    places = lay_out(chain | {"all": list(chain)})
    assert sum(len(place.heights) for place in places.values()) == 1101
