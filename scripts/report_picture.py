"""Redraws the README's picture from the demo's report. Needs askagain installed, and `chromium` on the PATH."""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

PICTURE = Path(__file__).resolve().parents[1] / "docs" / "report.png"
WIDTH, HEIGHT, SCALE = 1100, 845, 1.4

with TemporaryDirectory() as folder:
    subprocess.run([sys.executable, "-m", "askagain", "demo", "--out", folder], check=True, stdout=subprocess.DEVNULL)
    shot = Path(folder, "shot.png")
    browser = ["chromium", "--headless", "--hide-scrollbars", "--disable-background-networking"]
    browser += ["--no-sandbox"] * (os.geteuid() == 0)  # it will not start as root otherwise
    # Taller than needed, because the window's frame takes some of the height.
    view = [f"--window-size={WIDTH},{HEIGHT + 200}", f"--force-device-scale-factor={SCALE}", f"--screenshot={shot}"]
    page = Path(folder, "report.html").as_uri()
    subprocess.run([*browser, f"--user-data-dir={folder}/profile", *view, page], check=True, capture_output=True)
    with Image.open(shot) as whole:
        top = whole.convert("RGB").crop((0, 0, whole.width, round(HEIGHT * SCALE)))
    top.quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(PICTURE, optimize=True)
print(f"Wrote {PICTURE}, {PICTURE.stat().st_size // 1000} kB.")
