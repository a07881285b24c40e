"""Every Python block in the README and the docs runs, and so does every `seasoned` command, page by page."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# The same commands on smaller models, with less time to learn.
QUICKER = {
    r"--budget \w+": "--budget 10",
    r"budget=\d+": "budget=10",
    r"generate set-cover -o": "generate set-cover --rows 100 --columns 200 -o",
}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_code_blocks_run(page, tmp_path):
    text, script = page.read_text(), ""
    for slow, quick in QUICKER.items():
        text = re.sub(slow, quick, text)
    commands = []
    for language, block in re.findall(r"^```(\w+)\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
        script += block * (language == "python")
        commands += [
            shlex.split(line, comments=True)
            for line in block.splitlines()
            if language == "sh" and line.startswith("seasoned ")
        ]
    (tmp_path / "page.py").write_text(script)
    for arguments in [*(["-m", *command] for command in commands), ["page.py"]]:
        done = subprocess.run([sys.executable, *arguments], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, f"{arguments}: {done.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL))
    assert [target for target in targets if not (page.parent / target).exists()] == []
