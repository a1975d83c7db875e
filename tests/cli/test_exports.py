"""The image of --png and the page of --report."""
import base64
import json
import re
from html.parser import HTMLParser

import pytest
from PIL import Image

PLANE = ["x ~ uniform(-1, 3)", "y ~ uniform(10, 12)"]


def picture(ulam, lines, **image):
    job = {"model": PLANE + lines,
           "image": {"value": "v", "x": "x", "y": "y", "width": 4, "height": 2, **image}}
    result = ulam.result(job, "--png", "out.png")
    with Image.open(ulam.folder / "out.png") as file:
        return result, file.convert("LA")


@pytest.mark.parametrize("lines, value", [
    (["output v = x + 4 * floor(y)"], "v"),
    (["output v = 1e12 - 1e-2 * (-x - 4 * floor(y))"], "v"),
    (["u ~ uniform(0, 9)", "output v = 1e-9 * (u < x + 1 + 4 * floor(y - 10))"], "v"),
    (["u[30] ~ uniform(0, 1)", "u[7] = x + 4 * floor(y)", "output v = u"], "v[7]"),
])
def test_pixels_are_means_with_x_across_and_y_up(ulam, lines, value):
    result, image = picture(ulam, lines, value=value)
    lightness = [image.getpixel((column, row))[0] for row in (1, 0) for column in range(4)]
    assert image.size == (4, 2)
    assert all(later > earlier + 10 for earlier, later in zip(lightness, lightness[1:]))
    assert (result["image"]["x_range"], result["image"]["y_range"]) == ([-1, 3], [10, 12])


def test_a_pixel_with_no_sample_is_transparent(ulam):
    _, image = picture(ulam, ["output v = x"], x_range=[1, 5], y_range=[11, 11.5])
    assert [image.getpixel((column, 0))[1] for column in range(4)] == [255, 255, 0, 0]


def test_an_image_has_one_digest_on_any_device(ulam, every_way):
    job = {"model": PLANE + ["output v = sin(x * y)"], "image": {"value": "v", "x": "x", "y": "y"},
           "samples": 50001}
    assert len({ulam.result(job, *way)["digest"] for way in every_way}) == 1


def test_the_mandelbrot_example(ulam, root):
    ulam.result(root / "examples/mandelbrot.json", "--samples", 1e6, "--png", "set.png")
    with Image.open(ulam.folder / "set.png") as file:
        image = file.convert("LA")
    inside, outside = (max(image.crop((left, top, left + 20, top + 20)).getchannel("L").getdata())
                       for left, top in ((540, 390), (300, 100)))
    assert image.size == (800, 800) and inside < 20 < 60 < outside


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data.strip())

    def count(self, name):
        return sum(tag == name for tag, _ in self.tags)


def test_a_report_stands_alone_and_repeats_the_run(ulam):
    job = {"name": "<script>alert(1)</script>", "seed": "random", "params": {"k": 0.1}, "coverage": 0.95,
           "model": [*PLANE, "output v = k * x * y # </pre><img src=//a>"], "tolerance": {"absolute": 0.01},
           "image": {"value": "v", "x": "x", "y": "y", "width": 20, "height": 20}}
    result = ulam.result(job, "--report", "out.html", "--png", "out.png")
    page = Page(ulam.folder / "out.html")
    for text in (job["name"], "\n".join(job["model"]), "k = 0.1", result["digest"], str(result["seed"])):
        assert text in page.texts
    assert (page.count("script"), page.count("svg"), page.count("table")) == (0, 2, 3)
    links = [attributes[key] for _, attributes in page.tags for key in ("src", "href") if key in attributes]
    assert links == [
        "data:image/png;base64," + base64.b64encode((ulam.folder / "out.png").read_bytes()).decode()]
    [recipe] = [json.loads(text) for text in page.texts if text.startswith("{")]
    assert ulam.result(recipe)["digest"] == result["digest"]


@pytest.mark.parametrize("keys", [{}, {"samples": 1}, {"sweep": {"k": [1, 2], "m": [[1], [2, 3]]}}])
def test_plots_of_odd_outputs_are_well_formed(ulam, keys):
    job = {"params": {"k": 1}, "quantiles": [0.5], "samples": 1e4, **keys, "model": [
        *PLANE, "output huge = 1e307 * x", "output fixed = k", "output never = max(x * y - 35.9999, 0)",
        "output narrow = 1e12 + 1e-3 * x", "output tiny = 1e-310 * x"]}
    result = ulam.result(job, "--report", "out.html")
    page = Page(ulam.folder / "out.html")
    assert page.count("svg") >= 9 and set(result["warnings"]) <= set(page.texts)
    paths = [attributes["d"] for tag, attributes in page.tags if tag == "path"]
    assert paths and all(re.fullmatch(r"[MLVHz\d. ]+", path) for path in paths)


def test_a_file_that_cannot_be_written_fails_after_the_result_is_printed(ulam):
    process = ulam("run", "-", "--report", "/dev/full", job={"model": [*PLANE, "output v = x"]})
    assert process.returncode == 1 and "digest" in process.stdout
    assert "cannot write /dev/full" in process.stderr
