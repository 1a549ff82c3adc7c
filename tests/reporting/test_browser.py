"""The page as headless Chromium lays it out and prints it."""

import json
import os
import re
import shutil
import subprocess
from html import escape, unescape
from pathlib import Path

import pytest

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
QUIET = ("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking")
QUIET += ("--disable-component-update", "--disable-sync", "--hide-scrollbars")

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not on the PATH")


def chromium(page, *options):
    as_root = ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    line = [CHROMIUM, "--headless", *QUIET, *as_root, f"--user-data-dir={page.parent / 'profile'}", *options]
    return subprocess.run([*line, page.as_uri()], capture_output=True, check=True, timeout=120, encoding="utf-8").stdout


def test_layout_on_a_phone_and_a_desktop(full_report, crowded_report, tmp_path):
    frames = "".join(
        f'<iframe name="{name} {width}" style="width:{width}px;border:0" srcdoc="{escape(result.html)}"></iframe>'
        for name, result in (("full", full_report), ("crowded", crowded_report))
        for width in (390, 1280)
    )
    page = tmp_path / "frames.html"
    page.write_text(Path(__file__).with_name("measure.html").read_text() + frames, encoding="utf-8")
    found = json.loads(unescape(re.search("<body>(.*)</body>", chromium(page, "--dump-dom"), re.S)[1]))

    assert len(found) == 4
    for name, layout in found.items():
        faults = {key: layout[key] for key in ("sideways", "outside", "overlapping", "active", "requests", "broken")}
        assert not any(faults.values()), (name, faults)
        assert layout["charts"] >= 7, name
        assert layout["smallest"] >= 10.5, name
    assert found["full 390"]["title"].startswith("<i>Q1</i> {% raw %}")


def test_two_hundred_brands_print_on_a_few_pages(crowded_report, tmp_path):
    crowded_report.save(page := tmp_path / "report.html")
    chromium(page, f"--print-to-pdf={tmp_path / 'report.pdf'}")
    assert 4 <= len(re.findall(rb"/Type /Page\b", (tmp_path / "report.pdf").read_bytes())) <= 10
