"""A constant table is searched by quicker ways than one that may change, to the same bits."""
import random

import pytest

KNOTS = {
    "even": list(range(100)),
    "crowded at one end": [1.3 ** i for i in range(60)],
    "with repeats": sorted(random.Random(1).choices(range(20), k=50)),
    "longer than the signposts": sorted(random.Random(2).gauss(0, 1) for _ in range(700)),
    "too wide to measure": [-1.7e308, *range(20), 1.7e308],
    "all alike": [3] * 20,
}


@pytest.mark.parametrize("xs", KNOTS.values(), ids=KNOTS)
def test_interp_finds_the_same_piece(ulam, xs):
    model = """
        i ~ integer(1, len(xs)); step ~ integer(-1, 1); size ~ uniform(-17, 0)
        x = xs[i] + step * 10^size * min(abs(xs[i]) + 1, 1e300)
        unknown = xs
        unknown[i] = xs[i]
        output same = interp(x, xs, ys) == interp(x, unknown, ys)"""
    ys = [random.Random(i).random() for i in range(len(xs))]
    result = ulam.result({"model": model, "params": {"xs": xs, "ys": ys}, "samples": 1e5})
    assert result["outputs"]["same"]["mean"] == 1


@pytest.mark.parametrize("first, last", [(1, 9), (3, 7), (4, 4)])
def test_a_column_has_the_entries_of_its_matrix(ulam, first, last):
    model = f"""
        row ~ integer({first}, {last})
        output same = m[row, 1] == 10 * row + 1 and m[10 - row, 3] == 103 - 10 * row
        output whole = sum(m[row]) == 50 * row + 15"""
    matrix = [[10 * row + column for column in range(1, 6)] for row in range(1, 10)]
    result = ulam.result({"model": model, "params": {"m": matrix}, "samples": 1e4})
    assert [output["mean"] for output in result["outputs"].values()] == [1, 1]
