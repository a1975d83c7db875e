"""The README, the tutorial and the guides, followed as a reader would."""
import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", ROOT / "docs/tutorial.md", *sorted(ROOT.glob("docs/guides/*.md"))]
BLOCK = re.compile(r"(?: as `(\S+)`:\n\n)?^```(\w+)\n(.*?)^```", re.S | re.M)


def follow(page, ulam, within):
    """Gives, for each block of commands, what they print and what the page says that they do."""
    (ulam.folder / "build").symlink_to(ulam.path.parent.parent)
    (ulam.folder / "examples").symlink_to(ROOT / "examples")
    script, shown = ["set -eo pipefail", "trap 'kill $(jobs -p) 2>/dev/null || true' EXIT"], []
    if "export PATH" not in page.read_text():
        script.append("export PATH=$PWD/build/bin:$PATH")
    for name, language, text in BLOCK.findall(page.read_text()):
        if name:
            (ulam.folder / name).write_text(text)
        elif language == "sh" and not text.startswith("make "):  # tests/deploy runs those
            script += ["printf '\\f'", text]
            shown.append("")
        elif language == "text":
            shown[-1] = text
    done = subprocess.run([*within, "bash", "-c", "\n".join(script)], cwd=ulam.folder, text=True, timeout=120,
                          env={"HOME": str(ulam.folder), "PATH": os.environ["PATH"]},
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert done.returncode == 0, done.stdout
    return zip(done.stdout.split("\f")[1:], shown)


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.stem)
def test_the_commands_print_what_the_page_shows(page, ulam, request):
    within = []
    if "ulam serve" in page.read_text():  # on its usual ports
        network = request.getfixturevalue("namespace")("--net")
        network.run("ip link set lo up")
        within = network.enter
    for printed, shown in follow(page, ulam, within):
        assert set(shown.splitlines()) <= set(printed.splitlines()), printed


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))],
                         ids=lambda path: path.stem)
def test_links_lead_somewhere(page):
    prose = re.sub(r"^```.*?^```|`[^`\n]*`", "", page.read_text(), flags=re.S | re.M)
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]
