"""The dashboard, used as a person would use it."""
import io
import json
import re
import signal
import subprocess
from urllib.parse import urlsplit

import pytest
from PIL import Image
from selenium.webdriver import ActionChains, Keys

from bench.cluster import wait_for

MODEL = "z ~ normal(0, 1); output y = exp(z)"
ENDLESS = {"model": MODEL, "samples": "1e18"}
DARTS = {"model": "x ~ uniform(0, 1); y ~ uniform(0, 1); output hit = x^2 + y^2 < 1", "samples": 1e6}


@pytest.fixture
def server(cluster):
    return cluster.serve("--threads", 1)


def type_into(page, pane, text):
    page.find(f"//section[h2 = '{pane}']//div[contains(@class, 'CodeMirror-code')]").click()
    keys = ActionChains(page.driver).key_down(Keys.CONTROL).send_keys("a").key_up(Keys.CONTROL)
    keys.send_keys(text).perform()


def open_editor(page, visit):
    visit()
    page.click("Try an example")
    page.see("quarter circle")


def headline(page):
    return page.find("//p[@class = 'big']").text


def test_a_typed_model_moves_and_ends_with_the_value_of_the_command_line(page, visit, server, ulam):
    open_editor(page, visit)
    type_into(page, "Model", MODEL)
    type_into(page, "Settings", '{"samples": 1e18}')
    page.click("Run")
    first = headline(page)
    page.wait(lambda: headline(page) != first)
    assert "left" in page.text()
    for order, state in ("Pause", "paused"), ("Resume", "running"), ("Cancel", "cancelled"):
        page.click(order)
        page.see(state)

    page.click("Edit a copy")
    page.see("exp(z)")
    type_into(page, "Settings", '{"samples": 1e5}')
    page.click("Run")
    page.see("done")
    page.find("//input[@aria-label = 'Samples in all']").send_keys("2e6", Keys.ENTER)
    job = {"model": MODEL, "samples": 2e6}
    page.see(ulam.result(job)["digest"])
    row = next(line for line in ulam("run", "-", job=job).stdout.splitlines() if line.startswith("y "))
    mean, error = row.split()[1:3]
    assert [cell.text for cell in page.shown("//tbody/tr[1]/td")][:3] == ["y", mean, error]


def test_a_fault_is_marked_at_its_line(page, visit, server, cluster):
    open_editor(page, visit)
    type_into(page, "Model", "x = 1\ny ~ nrmal(0, 1)")
    page.click("Run")
    assert page.find("//span[contains(@class, 'faulty-place')]").text == "nrmal"
    assert "normal" in page.find("//div[@role = 'alert']").text
    assert cluster.call("GET", "/v1/jobs") == []


def test_figures_keep_the_digits_that_their_error_supports(page, visit, server):
    visit()
    cases = {(3.14159, 0.0032): "3.1416", (1234567, 5200): "1234600", (-1e-9, 0.5): "0.00",
             (2.46371e-5, 5.1e-8): "2.4637e-5", (9.99e-8, 9.99e-8): "1.0e-7", (0.25, 0): "0.25"}
    script = "return import('./format.js').then(({rounded}) => arguments[0].map((pair) => rounded(...pair)))"
    assert page.run(script, list(cases)) == list(cases.values())


def test_an_example_runs_from_the_menu(page, visit, server, ulam, root):
    open_editor(page, visit)
    page.choose("Example", "mass-calibration")
    page.see("deviation")
    page.click("Run")
    page.see(ulam.result(root / "examples/mass-calibration.json")["digest"])


def test_a_sweep_has_its_curve_and_each_points_histogram(page, visit, server, cluster):
    job = {"model": "z ~ normal(0, s); output y = z^2", "samples": 1e7, "quantiles": [0.9]}
    cluster.result(cluster.submit({**job, "sweep": {"s": [1, 2, 4]}}))
    visit()
    page.click("Job 1")
    page.choose("at", "s = 4")
    assert float(headline(page).split()[2]) == pytest.approx(16, abs=0.5)

    def first_line(title):
        return page.run("return Chart.getChart(arguments[0]).data.datasets[0].data",
                        page.find(f"//canvas[@aria-label = '{title}']"))

    assert [point["y"] for point in first_line("Sweep")] == pytest.approx([1, 4, 16], rel=0.03)
    assert sum(point["y"] for point in first_line("Histogram")[:-1]) == pytest.approx(1e7, rel=0.01)
    page.wait(lambda: len(first_line("Convergence")) > 1 and len(first_line("Error against samples")) > 1)


def test_a_chosen_table_becomes_a_param_and_outlasts_a_copy(page, visit, server, ulam):
    values = [i / 8 for i in range(12_000)]
    table = ulam.folder / "my claims.csv"
    rows = "".join(f"{i};{value}\n" for i, value in enumerate(values))
    table.write_text("Nr;Betrag\n" + rows.replace(".", ","))
    model = "x ~ empirical(my_claims); output x"
    job = {"model": model, "seed": 2**62 + 1, "samples": 1000}
    open_editor(page, visit)
    type_into(page, "Model", model)
    type_into(page, "Settings", json.dumps({"seed": job["seed"], "samples": 1000}))
    page.find("//label[text() = 'Column']/input").send_keys("amount")
    page.find("//input[@type = 'file']").send_keys(str(table))
    page.see('there is no column "amount"')
    page.find("//label[text() = 'Column']/input").send_keys(Keys.BACKSPACE * 6, "betrag", Keys.ENTER)
    page.see("my_claims is a vector of 12000 from B2 to B12001")
    digest = ulam.result({**job, "params": {"my_claims": values}})["digest"]
    page.click("Run")
    page.see(digest)
    page.click("Edit a copy")
    page.see('"@my_claims"')
    page.click("Run")
    page.see(digest)


def test_a_gum_budget_has_its_inputs_and_verdict(page, visit, server, cluster, root):
    cluster.result(cluster.submit((root / "examples/mass-calibration.json").read_bytes()))
    visit()
    page.click("mass calibration")
    for text in "weight_density", "0.0539", "rejected":
        page.see(text)


def test_a_sensitivity_budget_is_ranked(page, visit, server, cluster):
    model = "small ~ normal(0, 1); large ~ normal(0, 3); output y = small + large"
    cluster.result(cluster.submit({"model": model, "sensitivity": True}))
    visit()
    page.click("Job 1")
    first_row = "//table[.//th = 'First order']/tbody/tr[1]"
    assert "large" in page.find(first_row).text
    assert page.find(f"{first_row}//progress").get_property("value") == pytest.approx(0.9, abs=0.01)


def test_derived_values_differences_and_the_variance_cut_are_shown(page, visit, server, cluster):
    job = {"model": "z ~ normal(0, 1); output y = k * exp(z); output z", "sweep": {"k": [1, 3]},
           "quantiles": [0.9], "derived": {"twice": "2 * y"}, "controls": {"y": {"z": 0}}}
    cluster.result(cluster.submit(job))
    visit()
    page.click("Job 1")
    assert "×" in page.find("//table[.//th = 'Variance cut']/tbody/tr[1]").text
    page.see("Tail mean")
    assert re.search(r"twice\s+k = 1\s+6\.[56]", page.find("//table[.//th = 'Difference']/tbody/tr[3]").text)


def test_a_rare_event_has_its_failure_point(page, visit, server, cluster):
    job = {"model": "load ~ normal(10, 2); output y = load > 22", "method": "rare", "samples": 1e4}
    cluster.result(cluster.submit(job))
    visit()
    page.click("Job 1")
    page.see("Effective samples")
    row = page.find("//table[.//th = 'At the likeliest failure']/tbody/tr[1]").text.split()
    assert (row[-2], float(row[-1])) == ("load", pytest.approx(22, abs=0.1))


def test_the_darts_are_the_jobs_own_samples(page, visit, server, cluster, ulam):
    cluster.submit(DARTS)
    visit()
    page.click("Job 1")
    hits = 0
    for number in range(8):
        page.click("One dart")
        hits += ulam.json("replay", "-", "--sample", number, job=DARTS)["outputs"]["hit"]
        page.see(f"{hits:.0f} of {number + 1} darts")
    page.choose("Speed", "10,000 a second")
    page.click("Start")
    page.wait(lambda: re.search(r"of \d+,\d+ darts", page.text()))
    page.click("Reset")
    page.wait(lambda: re.search(r"of \d+ darts|of \d,\d+ darts", page.text()))


def test_dragging_a_box_zooms_in(page, visit, server, cluster, root):
    job = json.loads((root / "examples/mandelbrot.json").read_text())
    cluster.submit({**job, "samples": 1e6, "image": {**job["image"], "width": 100, "height": 100}})
    visit()
    page.click("Mandelbrot set")
    picture = page.find("//div[contains(@class, 'picture')]")
    page.wait(lambda: page.run("return arguments[0].querySelector('img').naturalWidth", picture) == 100)
    page.run("arguments[0].scrollIntoView({block: 'center'})", picture)
    quarter = picture.size["width"] // 4
    ActionChains(page.driver).drag_and_drop_by_offset(picture, quarter, -quarter).perform()
    page.wait(lambda: page.driver.current_url.endswith("/jobs/2"))
    zoomed = cluster.result(2)["image"]
    assert zoomed["x_range"] + zoomed["y_range"] == pytest.approx([-0.5, 0, 0, 0.5], abs=0.02)
    assert zoomed["x_range"][0] >= -0.52 and cluster.look(2)["outputs"]["area"]["mean"] > 3.9
    drawn = Image.open(io.BytesIO(cluster.request("GET", "/v1/jobs/2/image.png").read()))
    assert drawn.convert("RGBA").getchannel("A").getextrema() == (255, 255)


def test_downloads_are_those_of_the_command_line(page, visit, server, cluster, ulam):
    page.driver.execute_cdp_cmd("Browser.setDownloadBehavior",
                                {"behavior": "allow", "downloadPath": str(ulam.folder)})
    result = cluster.result(cluster.submit(DARTS))
    visit()
    page.click("Job 1")

    def fetch(button, ending):
        page.click(button)
        path = ulam.folder / f"ulam-1.{ending}"
        return wait_for(lambda: path.exists() and path.read_text())

    assert json.loads(fetch("JSON", "json")) == result
    assert fetch("CSV", "csv") == ulam("run", "-", "--csv", job=DARTS).stdout
    assert result["digest"] in fetch("Report", "html")


def test_warnings_and_failures_are_shown(page, visit, server, cluster):
    warned = cluster.result(cluster.submit({"model": "u ~ uniform(0, 1); output y = 1 / u^2"}))
    failed = cluster.result(cluster.submit({"model": "z ~ normal(0, 1); output y = log(z)"}))
    visit()
    page.click("Job 1")
    page.see(warned["warnings"][0])
    page.click("Jobs")
    page.click("Job 2")
    page.see(failed["error"].splitlines()[0])


def test_names_stay_text(page, visit, server, cluster):
    markup = "<img src=x onerror=alert(1)><i>"
    cluster.start("worker", cluster.binary, "worker", "--threads", 1, "--name", markup,
                  ULAM_JOIN=cluster.invite())
    model = f"z ~ normal(0, 1); output y = z # {markup}"
    cluster.wait_for_work(cluster.submit({**ENDLESS, "name": markup, "model": model}), markup)
    cluster.submit({"model": f"z ~ normal(0, 1); output y = log(z) # {markup}"})
    visit()
    for links in ["Jobs"], [markup], ["Edit a copy"], ["Workers"], ["Jobs", "Job 2"]:
        for link in links:
            page.click(link)
        page.see(markup)
        assert page.run("return document.querySelectorAll('main i, img[onerror]').length") == 0

    page.run("document.body.insertAdjacentHTML('beforeend', '<img src=x onerror=\"window.ran = 1\">')")
    assert "Content Security Policy" in page.wait(page.errors)[0]
    assert page.run("return window.ran") is None


def test_the_command_that_adds_a_worker_works(page, visit, cluster):
    cluster.serve("--no-worker")
    cluster.submit({**ENDLESS, "name": "long"})
    visit()
    page.click("Workers")
    page.see("No workers")
    page.click("Add a worker")
    command = page.find("//pre[contains(., 'ulam worker')]").text
    cluster.start("worker", "sh", "-c", command.replace(" ulam ", f" exec {cluster.binary} "))
    page.see("long: 100%")


def test_a_read_only_link_can_only_look(page, visit, server, cluster):
    cluster.submit(DARTS)
    visit("--read-only")
    page.click("Job 1")
    page.see("Estimates")
    assert not {"New job", "Compute", "Extend to", "Edit a copy"} & set(page.text().splitlines())
    assert "token" not in page.driver.current_url


def test_a_wrong_token_asks_for_another(page, server, cluster):
    page.driver.get(cluster.read("url") + "/#token=wrong")
    page.see("refused that token")
    page.field("Token").send_keys(cluster.read("token"), Keys.ENTER)
    page.see("No jobs yet")


def test_a_lost_feed_is_announced_and_catches_up(page, visit, server, cluster):
    visit()
    page.see("No jobs yet")
    port = urlsplit(cluster.read("url")).port
    server.kill()
    page.see("out of reach")
    cluster.serve("--port", port)
    cluster.submit({**DARTS, "name": "later"})
    page.see("later")
    assert "out of reach" not in page.text()


def test_a_local_run_can_be_watched(page, ulam, root):
    job = root / "examples/tie-rod.json"
    command = ulam.command("run", job, "--watch", "--json")
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            page.driver.get(process.stderr.readline().split()[-1])
            digest = ulam.result(job)["digest"]
            page.see(digest)
            assert "stays open" in process.stderr.readline()
        finally:
            process.send_signal(signal.SIGINT)
        assert json.load(process.stdout)["digest"] == digest
    assert process.returncode == 0
