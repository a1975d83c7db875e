"""A browser's tab as the only worker: it must give the CPU's bits."""
import json
import random
from fractions import Fraction
from urllib.parse import urlsplit

import pytest

from bench.cluster import wait_for

WITHOUT_RELAXED_SIMD = "WebAssembly.validate = () => false"
SPY_ON_WEBGL = """
    const getContext = HTMLCanvasElement.prototype.getContext;
    HTMLCanvasElement.prototype.getContext = function (...words) {
        return (window.context = getContext.apply(this, words));
    };"""

SQUARE = "x ~ uniform(0, 1); y ~ uniform(0, 1); output hit = x^2 + y^2 <= 1"
FIXED = {"model": SQUARE, "arithmetic": "fixed", "samples": 3_000_001, "seed": 2**53 - 1}
VARIED = [
    {"model": "g ~ gamma(shape=2.5, rate=1); k ~ poisson(g); output y = sin(g) * k", "quantiles": [0.5]},
    {"model": "z[8] ~ normal(0, 1); i ~ integer(1, 8); output y = z[i]", "sampler": "sobol"},
    {"model": "z ~ normal(0, 1); output y = exp(s * z)", "sweep": {"s": [0.5, 1]}, "arithmetic": "f64"},
    {"model": "z ~ normal(0, 1); output y = -z^3; output w = z", "arithmetic": "f32", "covariance": True},
    {"model": "z ~ normal(0, 1); output y = z * 1e-300", "sampler": "philox", "arithmetic": "f64"},
    {"model": SQUARE, "sampler": "mt19937"},
    {"model": SQUARE, "sampler": "grid"},
]


@pytest.fixture
def server(cluster):
    return cluster.serve("--no-worker")


def assert_as_the_cpu(cluster, ulam, job):
    """A tab that is dismissed, or declines the job, would leave it waiting for ever."""
    number = cluster.submit(job)
    wait_for(lambda: cluster.look(number)["state"] in ("done", "failed") or "waiting" in cluster.look(number))
    result = cluster.look(number)
    assert (result["state"], result["digest"]) == ("done", ulam.result(job)["digest"]), (job, cluster.log())
    assert {worker["kind"] for worker in result["workers"]} == {"browser"}


def join(page, cluster, **how):
    page.compute(**how)
    wait_for(lambda: cluster.metric("workers") == 1)


def samples_in(page, engine):
    words = page.text().partition(f" in {engine}")[0].split()
    return int(words[-2 if words[-1] == "samples" else -1].replace(",", ""))


@pytest.mark.parametrize("browser", ["", WITHOUT_RELAXED_SIMD], ids=["as it is", "unfused"])
def test_webassembly_has_the_cpus_digest(page, visit, server, cluster, ulam, some_examples, browser):
    page.before_each_page(browser)
    visit("--compute")
    join(page, cluster, threads=page.run("return Math.min(2, navigator.hardwareConcurrency)"))
    examples = [json.loads(path.read_text()) for path in some_examples]
    for job in examples + VARIED:
        job.pop("tolerance", None)
        assert_as_the_cpu(cluster, ulam, {**job, "samples": 200_001})


def test_webassembly_has_the_cpus_digest_on_published_problems(page, visit, server, cluster, ulam, root):
    visit("--compute")
    join(page, cluster)
    problems = [json.loads(path.read_text()) for path in sorted(root.glob("tests/problems/*.json"))]
    for problem in problems:
        if problem["group"] in ("plain", "statistics"):
            assert_as_the_cpu(cluster, ulam, {**problem["job"], "samples": 50_001})


def test_a_tab_names_the_first_invalid_sample(page, visit, server, cluster, ulam):
    visit("--compute")
    join(page, cluster)
    job = {"model": "z ~ normal(0, 1); output y = log(z + 4.8)", "samples": "1e12"}
    assert cluster.result(cluster.submit(job))["error"] == ulam.result(job, status=1)["error"]


def test_webgl_has_the_cpus_digest(page, visit, server, cluster, ulam):
    visit("--compute")
    join(page, cluster, gpu=True)
    before = 0
    dice = "n = 0; for i in 1..5 { d ~ integer(1, 6); if d > 4 { n = n + 1 } }; output many = n >= 3"
    for change in {}, {"sampler": "philox"}, {"model": dice}:
        assert_as_the_cpu(cluster, ulam, {**FIXED, **change})
        page.wait(lambda: samples_in(page, "WebGL") >= before + FIXED["samples"])
        before = samples_in(page, "WebGL")


def test_losing_the_context_loses_nothing(page, visit, server, cluster, ulam):
    page.before_each_page(SPY_ON_WEBGL)
    visit("--compute")
    join(page, cluster, gpu=True)
    job = {**FIXED, "samples": 1e10}
    number = cluster.submit(job)
    page.wait(lambda: samples_in(page, "WebGL") > 1e6)
    page.run("context.getExtension('WEBGL_lose_context').loseContext()")
    page.wait(lambda: samples_in(page, "WebAssembly") > 1e6)
    cluster.worker("helper")
    assert cluster.result(number)["digest"] == ulam.result(job)["digest"]
    assert cluster.metric("workers") == 2  # no audit has dismissed the tab


def test_closing_the_tab_loses_nothing(page, visit, server, cluster, ulam):
    job = {"model": SQUARE, "samples": 1e10}
    number = cluster.submit(job)
    for _ in range(4):  # more often than a job may crash a worker
        before = cluster.look(number)["samples"]
        visit("--compute")
        join(page, cluster)
        wait_for(lambda: cluster.look(number)["samples"] > before)
        page.new_tab()
        wait_for(lambda: cluster.metric("workers") == 0)
    cluster.worker("helper")
    assert cluster.result(number)["digest"] == ulam.result(job)["digest"]


def test_a_tab_rejoins_after_a_restart(page, visit, server, cluster, ulam):
    visit()
    join(page, cluster)
    port = urlsplit(cluster.read("url")).port
    server.kill()
    page.see("Connecting")
    cluster.serve("--no-worker", "--port", port)
    wait_for(lambda: cluster.metric("workers") == 1)
    assert_as_the_cpu(cluster, ulam, FIXED)


def test_a_tab_watches_and_computes_under_tls(page, visit, cluster, ulam, root, with_tls):
    cluster.serve("--no-worker", *with_tls)
    page.driver.execute_cdp_cmd("Security.setIgnoreCertificateErrors", {"ignore": True})
    visit("--read-only", "--compute")
    page.compute()
    job = root / "examples/mandelbrot.json", "--samples", "1e6"
    cluster.ask("submit", *job)
    page.click("Jobs")
    page.click("Mandelbrot set")
    page.see(ulam.result(*job)["digest"])


def test_an_invited_tab_only_computes_and_can_be_turned_away(page, visit, server, cluster):
    visit("--compute")
    join(page, cluster)
    assert [link.text for link in page.shown("//nav/a")] == ["Compute"]
    invitation = page.run("return sessionStorage.getItem('join')")
    assert cluster.request("GET", "/v1/jobs", Authorization=f"Bearer {invitation}").status == 401
    cluster.ask("invite", "--revoke")
    page.see("Turned away")
    page.click("Start")
    page.see("never issued here")
    assert cluster.metric("workers") == 0


def test_the_slow_multiply_add_rounds_once(page, visit, server):
    generator = random.Random(1)

    def number(low, high):
        return generator.uniform(-1, 1) * 2.0**generator.randint(low, high)

    cases = [(number(-560, -500), number(-560, -500), number(-1074, -1010)) for _ in range(500)]
    for _ in range(500):
        a, b = number(-500, 500), number(-500, 500)
        cases += [(a, b, -a * b), (a, b, a * b * number(-60, 20))]
    visit()
    got = page.run("""return import('./compute/fma.js').then(({fma}) =>
        arguments[0].map((words) => String(fma(...words.map(Number)))))""",
                   [[repr(each) for each in case] for case in cases])
    assert [float(each) for each in got] == [float(Fraction(a) * Fraction(b) + Fraction(c))
                                             for a, b, c in cases]
