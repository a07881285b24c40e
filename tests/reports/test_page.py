"""The page, as a real browser builds it."""

import os
import re
import shutil
import subprocess
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path

import pytest
from click.testing import CliRunner

import seasoned
from seasoned.cli import main
from seasoned.playbook.evidence import Comparison, Run
from seasoned.playbook.plan import Plan
from seasoned.playbook.solver_options import OPTIONS
from seasoned.playbook.tactics import TACTICS
from seasoned.reports import glossary
from seasoned.reports.page import page
from seasoned.reports.words import verdict

SAVED = Path(__file__).parents[1] / "saved" / "format-1.playbook"
BROWSER = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
QUIET = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
QUIET += ["--disable-component-update", "--disable-sync", "--disable-dev-shm-usage"]
QUIET += ["--no-sandbox"] * (os.geteuid() == 0)
NAMES = [
    "<script>document.title='x'</script>.mps",
    '"><img src=x>&amp;{{ 7 * 7 }}',
    "</title></svg>" + "long" * 60,
    "\udcff.lp",
]


def with_runs(default, ours, **more):
    playbook = seasoned.load(SAVED)
    held_out = Comparison(NAMES[: len(ours)], "highs", default, ours)
    return replace(playbook, evidence=replace(playbook.evidence, held_out=held_out, seconds=60, **more))


def solved(*seconds):
    return [Run(one, "optimal", 5.0, 5.0) for one in seconds]


class Document(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.elements, self.text = [], ""
        self.feed(text)
        self.text = " ".join(self.text.split())

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def all(self, tag):
        return [attributes for name, attributes in self.elements if name == tag]


@pytest.mark.skipif(BROWSER is None, reason="no Chromium on PATH")
def test_a_browser_shows_the_evidence_and_takes_names_as_text(tmp_path):
    playbook = with_runs(solved(3.9, 7.9, 15.9, 7.9), solved(0.9, 1.9, 0.9, 7.9), notes=["<b>bold</b>"], gains={})
    playbook.save(tmp_path / "<i>.playbook")
    assert CliRunner().invoke(main, ["explain", str(tmp_path / "<i>.playbook"), "--html"]).exit_code == 0
    address = (tmp_path / "<i>.playbook.html").as_uri()
    command = [BROWSER, *QUIET, f"--user-data-dir={tmp_path / 'profile'}", "--dump-dom", address]
    document = Document(subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout)

    assert all(name in document.text for name in [*NAMES[:3], "<b>bold</b>", "<i>.playbook"])
    assert document.all("script") == document.all("img") == document.all("i") == []
    assert not any({"src", "href"} & attributes.keys() for _, attributes in document.elements)
    # By hand: (8 - 0.1) / (2 - 0.1); exp(2.353 * 1.132 / 2) = 3.79 either way; 60 s over a mean saving of 6 s.
    assert all(part in document.text for part in ["4.2\xd7 as fast", "1.1\xd7 to 15.8\xd7", "after 10 solves"])
    dots = [(float(dot["cx"]), 300 - float(dot["cy"])) for dot in document.all("circle")]
    assert dots[0][0] < dots[1][0] < dots[2][0] and dots[0][1] == dots[2][1] < dots[1][1]
    assert dots[3][0] == pytest.approx(dots[3][1])
    (ours,) = (path["d"] for path in document.all("path") if path.get("id") == "ours")
    steps = [float(number) for number in re.findall(r"H([\d.]+)V", ours)]
    assert steps == pytest.approx(sorted(height for _, height in dots))


@pytest.mark.parametrize(
    ("default", "ours", "words"),
    [
        (
            [Run(9, "feasible", 6.0, 4.0, capped=True)],
            solved(0),
            ["At least", "too few for an interval", "over 9.00 s"],
        ),
        ([Run(9, "unknown")] * 2, [Run(9, "feasible", 100.0, 99.0)] * 2, ["Smaller gaps", "gap 1.00%", "no solution"]),
        (
            solved(1, 1, 1),
            [*solved(0.1, 0.1), Run(3.5, "unknown", capped=True)],
            ["2 of 3", "never", "hollow", "not certain"],
        ),
    ],
)
def test_the_page_says_what_is_not_known(default, ours, words):
    text = Document(page(with_runs(default, ours), "daily")).text
    assert [word for word in words if word not in text] == []


def test_a_speed_up_is_no_lower_bound_if_the_playbook_was_stopped_too():
    stopped = Run(9, "feasible", 6.0, 4.0, capped=True)
    assert "at least" in verdict(Comparison(["a", "b"], "highs", [stopped] * 2, solved(1, 1)), "given")
    assert "at least" not in verdict(Comparison(["a", "b"], "highs", [stopped] * 2, [*solved(1), stopped]), "given")


def test_an_interval_that_says_nothing_is_put_in_words():
    assert "too few to be sure" in verdict(Comparison(["a", "b"], "highs", solved(4.3, 2.1), solved(3.9, 0.2)), "given")


def test_a_playbook_without_a_speed_up_claims_none():
    lost = replace(with_runs(solved(1, 2), solved(0.9, 2.1), gains={}), plan=Plan())
    for playbook in (lost, replace(lost, evidence=replace(lost.evidence, held_out=None))):
        text = Document(page(playbook, "daily")).text
        assert ("No speed-up over default HiGHS" in text, "pays back" in text) == (True, False)


def test_every_tactic_and_group_of_settings_is_put_in_plain_words():
    groups = {option.name.partition(".")[2] for option in OPTIONS if option.group} - {""}
    assert (glossary.TACTICS.keys(), glossary.SETTINGS.keys()) == (TACTICS.keys(), groups)


def test_the_page_does_not_overwrite_the_playbook(tmp_path):
    copy = shutil.copy(SAVED, tmp_path)
    assert CliRunner().invoke(main, ["explain", copy, "--html", copy]).exit_code == 2
    assert Path(copy).read_bytes() == SAVED.read_bytes()
