"""Every example in the manual runs, and prints what the manual shows."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# Blocks that other tests run: the crate's doctests, and test_firmware.py.
ELSEWHERE = [("tutorial.md", "rust"), ("hardware.md", "sh")]


def run_command(line):
    program, *words = shlex.split(line.replace("cargo run --release --", "rule90"))
    assert program == "rule90", line
    run = subprocess.run([sys.executable, "-m", program, *words], capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    return run.stdout


def run_console(block):
    for example in re.split(r"^\$ ", block, flags=re.M)[1:]:
        line, _, shown = example.partition("\n")
        printed = run_command(line)
        assert not shown or printed == shown, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_lead_somewhere(page, tmp_path, monkeypatch):
    text, names = page.read_text("utf-8"), {"__name__": "__main__"}
    for target, part in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", text):
        linked = page.parent / (target or page.name)
        assert linked.exists(), target
        if part:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8").lower(), re.M)
            assert part in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
    if "PYTHONPATH" in os.environ:
        monkeypatch.setenv("PYTHONPATH", os.path.abspath(os.environ["PYTHONPATH"]))
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    for language, block in re.findall(r"^```(\w*)\n(.*?)^```", text, re.M | re.S):
        if language == "python":
            exec(compile(block, page.name, "exec"), names)
        elif language == "console":
            run_console(block)
        elif (page.name, language) == ("README.md", "sh"):
            first, these_tests = block.splitlines()
            assert run_command(first).count("found") == 3 and these_tests == "./scripts/test"
        else:
            assert language == "text" or (page.name, language) in ELSEWHERE, block
