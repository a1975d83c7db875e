"""Past each limit of docs/limits.md comes a refusal, within caps on memory and processor time."""
import json
import resource
import subprocess

import pytest

MEMORY_CAP = 3 << 29
Z = "z ~ normal(0, 1)\n"


def model(text, **keys):
    return {"model": text, **keys}


def doubled(times, body):
    """Each function calls the one before it twice."""
    return Z + f"fn f0(x) {body}\n" + "".join(f"fn f{i + 1}(x) = f{i}(f{i}(x))\n" for i in range(times))


def raw_param(text):
    return '{"model": "output y = 1", "params": {"a": ' + text + "}}"


def points(count):
    return {"k": list(range(1, count + 1))}


def image(**sizes):
    return model("a ~ uniform(0, 1); b ~ uniform(0, 1); output y = a",
                 image={"value": "y", "x": "a", "y": "b", **sizes})


QUICK = {
    "file": (lambda: " " * (33 << 20) + "{}", "limit of 32 MiB"),
    "JSON values": (lambda: raw_param("[" + "{}," * 10**7 + "0]"), "limit of 3000000 values"),
    "JSON nesting": (lambda: raw_param("[" * 10**5 + "]" * 10**5), "maximum parsing depth"),
    "model": (lambda: model("#" * (1 << 20) + "\n"), "limit of 1 MiB"),
    "name": (lambda: model(f"u[10000] ~ normal(0, 1); output {'n' * 900000} = u"), "limit of 1000 bytes"),
    "swept name": (lambda: model("output y = 1", sweep={"k" * 10**7: points(1000)["k"]}), "1000 bytes"),
    "params": (lambda: model("output y = 1", params={f"p{i}": 1 for i in range(10001)}), "10000 entries"),
    "param values": (lambda: raw_param("[" + "0," * 10**6 + "0]"), "limit of 1000000 values"),
    "brackets": (lambda: model("output y = " + "(" * 10**5 + "1" + ")" * 10**5), "more than 100 deep"),
    "signs": (lambda: model("output y = " + "-" * 10**5 + "1"), "more than 100 deep"),
    "powers": (lambda: model("output y = " + "2^" * 10**5 + "1"), "more than 100 deep"),
    "blocks": (lambda: model(Z + "if z > 0 {" * 10**4 + "}" * 10**4), "more than 100 deep"),
    "calls": (lambda: model(Z + "".join(f"fn f{i}(x) = f{i + 1}(x)\n" for i in range(200))
                            + "fn f200(x) = x\noutput y = f0(z)"), "more than 100 deep"),
    "array": (lambda: model("a = zeros(1e9); output y = a[1]"), "from 1 to 1000000"),
    "draws": (lambda: model("u[1e9] ~ normal(0, 1); output y = u[1]"), "from 1 to 1000000"),
    "arrays in all": (lambda: model("".join(f"u{i}[1e6] ~ normal(0, 1)\n" for i in range(5))
                                    + "".join(f"output y{i} = sum(u{i})\n" for i in range(5))), "4194304"),
    "outputs": (lambda: model("u[10001] ~ normal(0, 1); output u"), "at most 10000 outputs"),
    "sweep": (lambda: model("output y = a * b", sweep={"a": [1] * 10**4, "b": [1] * 10**4}), "1000 points"),
    "sweep's outputs": (lambda: model("u[11] ~ normal(k, 1); output u", sweep=points(1000)), "10000 outputs"),
    "sweep of a large model": (lambda: model(doubled(13, "= sin(x)") + "output y = f13(z) + k",
                                             sweep=points(1000)), "for each point of the sweep"),
    "sweep of large params": (lambda: model(Z + "output y = sum(p * z) + k", sweep=points(1000),
                                            params={"p": [1.5] * 10**5}), "for each point of the sweep"),
    "quantiles": (lambda: model("u[4000] ~ normal(0, 1); output u", quantiles=[i / 12 for i in range(1, 12)]),
                  "the limit is 40000"),
    "binned outputs": (lambda: model("u[4001] ~ normal(0, 1); output u", coverage=0.9), "up to 4000 outputs"),
    "covariance": (lambda: model("u[101] ~ normal(0, 1); output u", covariance=True), "up to 100 outputs"),
    "bins": (lambda: model(Z + "output z", histogram={"z": {"min": 0, "max": 1, "bins": 1e9}}), "100000"),
    "image": (lambda: image(width=10**5, height=10**5), "from 1 to 2048"),
    "samples": (lambda: model("output y = 1", samples=1e30), '"samples" must be'),
}

# These are found only by compiling as far as the limit.
SLOW = {
    "operations": (lambda: model(doubled(60, "= sin(x)") + "output y = f60(z)"), "too large"),
    "folding": (lambda: model(doubled(60, "= x + 1") + "output y = f60(1)"), "too large"),
    "draws in calls": (lambda: model(doubled(40, "{ w ~ gamma(shape=x, scale=1); return w }")
                                     + "output y = f40(z)"), "too large"),
    "copies": (lambda: model("a = p\n" + "b = a; a[1] = 2\n" * 5000 + "output y = a[1] + b[1]",
                             params={"p": [1.5] * 10**6}), "1 GiB of memory"),
    "gum": (lambda: model(Z + "for i in 1..1e9 { z = sin(z) + 1 }; output z", gum=True, loop_limit=2e9),
            "takes too long"),
    "fits": (lambda: model("".join(f"x ~ gamma(shape={1 + i / 100}, scale=1, lower=0.1)\n"
                                   for i in range(20000)) + "output x"), "too large"),
}


def refusal_under_caps(ulam, job, seconds):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))

    (ulam.folder / "job.json").write_text(job if isinstance(job, str) else json.dumps(job))
    done = subprocess.run(ulam.command("check", ulam.folder / "job.json"), capture_output=True, text=True,
                          preexec_fn=cap)
    assert (done.returncode, done.stdout) == (2, ""), done.stderr[:1000]
    assert len(done.stderr) < 1000
    return done.stderr


@pytest.mark.parametrize("name", QUICK)
def test_a_job_past_a_limit_is_refused_at_once(ulam, name):
    make, words = QUICK[name]
    assert words in refusal_under_caps(ulam, make(), seconds=3)


@pytest.mark.parametrize("name", [name if name == "folding" else pytest.param(name, marks=pytest.mark.long)
                                  for name in SLOW])
def test_a_model_that_grows_without_bound_is_refused(ulam, name):
    make, words = SLOW[name]
    assert words in refusal_under_caps(ulam, make(), seconds=40)


@pytest.mark.parametrize("job", [
    model("u[10000] ~ normal(0, 1); output u"),
    model("x ~ gamma(shape=k, scale=1); output x", sweep=points(1000)),
    model(Z + "output y = " + "(" * 95 + "z" + ")" * 95),
    image(width=2048, height=2048),
], ids=["outputs", "sweep", "brackets", "image"])
def test_a_job_at_a_limit_runs(ulam, job):
    assert ulam.result({**job, "samples": 64})["samples"] == 64


def test_a_derived_value_that_would_take_minutes_is_refused(ulam):
    heavy = "sum(matmul(zeros(600, 600) + z, zeros(600, 600) + z))"
    job = model(Z + "output z", derived={"light": "2 * z", "heavy": heavy})
    assert '"heavy" in "derived": a formula may take up to a million' in ulam.refusal("run", "-", job=job)


@pytest.mark.long
def test_a_failure_that_is_slow_to_replay_is_not_waited_for(ulam):
    job = model(Z + "while z < 10 { z = z / 2 }; output y = z > 0", loop_limit=4e8, samples=1)
    assert "`ulam replay --sample 0` shows why" in ulam.result(job, status=1, timeout=600)["error"]
