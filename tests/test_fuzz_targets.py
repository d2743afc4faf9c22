import random

import pytest

from tests.fuzz.targets import TARGETS


@pytest.mark.parametrize("name", TARGETS)
def test_each_target_holds_for_its_seeds_and_for_damaged_copies(name):
    target, seeds = TARGETS[name]
    chance, count = random.Random(0), 0
    for seed in seeds():
        target(seed)
        for _ in range(5):
            start = chance.randrange(len(seed))
            target(seed[:start] + chance.randbytes(2) + seed[start + chance.randrange(9) :])
        count += 1
    assert count
