"""Complex numbers, against Python's."""
import cmath

import pytest

START = "p ~ normal(0, 1); q ~ normal(0, 1); a = complex(p, q); b = complex(q - 2, 3 * p)"
FUNCTIONS = {"exp": cmath.exp, "log": cmath.log, "sqrt": cmath.sqrt, "arg": cmath.phase,
             "conj": complex.conjugate, "re": lambda z: z.real, "im": lambda z: z.imag}
EXPRESSIONS = ["a + b", "a - b", "a * b", "a / b", "-a", "2 - a", "p * a", "p / a", "a / q", "a**2", "a**-3",
               "a**0", "a**0.5", "a**b", "2**a", "abs(a)", "arg(a)", "conj(a)", "exp(a)", "log(a)", "sqrt(a)",
               "re(a) + im(p)", "a == b", "a != b", "(a - b) / (a + b)", "1e200 * a / (1e200 * b)"]


def sample(ulam, lines, number=0):
    return ulam.json("replay", "-", "--sample", number, job={"model": [START, *lines]})


def test_arithmetic_is_that_of_python(ulam):
    lines = [f"z{i} = {text}; output y{i} = [re(z{i}), im(z{i})]" for i, text in enumerate(EXPRESSIONS)]
    for number in range(6):
        found = sample(ulam, lines, number)
        names = FUNCTIONS | found["inputs"] | {name: complex(*found["variables"][name]) for name in "ab"}
        for i, text in enumerate(EXPRESSIONS):
            assert complex(*found["outputs"][f"y{i}"]) == pytest.approx(eval(text, names), rel=1e-13), text


@pytest.mark.parametrize("lines, truth", [
    ("z = complex(0, 0); for i in 1..100 { z = z / 2 + a }", lambda a, b: 2 * a),
    ("z = p > 9 ? 1 : a", lambda a, b: a),
    ("if p < 9 { z = exp(log(a * b)) } else { z = b }", lambda a, b: a * b),
    ("fn twice(x) = x + x; z = twice(a) + twice(1)", lambda a, b: 2 * a + 2),
    ("v = [a, 1, b]; v[2] += a; v[3] = 5; z = sum(v * v)", lambda a, b: a * a + (1 + a)**2 + 25),
    ("v = complex(zeros(40), 1) * a; k ~ integer(1, 40); v[k] = b; z = mean(v) * len(v) + v[k]",
     lambda a, b: 39j * a + 2 * b),
    ("z = complex(arg(conj(complex(-1, 0))), arg(-2))", lambda a, b: cmath.pi * (1 + 1j))])
def test_they_pass_through_loops_branches_functions_and_vectors(ulam, lines, truth):
    found = sample(ulam, [lines, "output y = [re(z), im(z)]"])
    a, b = (complex(*found["variables"][name]) for name in "ab")
    assert complex(*found["outputs"]["y"]) == pytest.approx(truth(a, b), rel=1e-12)


@pytest.mark.parametrize("keys", [{}, {"arithmetic": "f32"}, {"sampler": "sobol"}])
def test_a_job_has_the_same_bits_everywhere(ulam, every_way, keys):
    job = {"model": [START, "output y = abs(a * b)^2 / abs(b)^2"], "samples": 2e4, **keys}
    results = [ulam.result(job, *way) for way in every_way]
    assert len({result["digest"] for result in results}) == 1
    assert results[0]["outputs"]["y"]["mean"] == pytest.approx(2, abs=0.06)


@pytest.mark.parametrize("line", [
    "output y = a", "output y = a < b", "output y = floor(a)", "output y = sin(a)", "output y = max(a, 1)",
    "y ~ normal(a, 1); output y", "y ~ empirical([a, b]); output y", "output y = a ? 1 : 0",
    "output y = [1, 2][a]", "output y = re(a[1])", "output y = re(complex(a, 1))", "output y = re(a % 2)",
    "z = 0; for i in 1..100 { w ~ normal(0, 1); z += a * w }; output y = re(z)"])
def test_what_needs_a_real_number_is_refused(ulam, line):
    refusal = ulam.refusal("run", "-", job={"model": [START, line]})
    assert "line 2" in refusal and "complex" in refusal.splitlines()[0]
