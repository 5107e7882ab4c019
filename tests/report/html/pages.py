"""Designs, sizes and small scripts that the browser tests share."""

from aieprof.analysis.analyze import analyze
from aieprof.profile.profile import Profile
from aieprof.report.html.render import render_html

DESKTOP = {"width": 1280, "height": 900}
PHONE = {"width": 390, "height": 844}
# The timeline's layout, in pixels: the ruler, a row, and the margin on the right.
RULER, ROW, MARGIN = 28, 22, 12

READY = """async () => {
  const busy = () => document.querySelector("#rows[aria-busy=true]");
  while (document.readyState !== "complete" || busy()) await new Promise((go) => setTimeout(go, 5));
}"""

_PIPELINE = """
version = 1
device = "vc1902"
iterations = 16
[ports]
in = {{ width_bits = {width}, clock_mhz = 312.5 }}
out = {{ width_bits = 128, clock_mhz = 312.5 }}
[kernels]
fir = {{ cycles = 1100, vector = 1000 }}
fft = {{ cycles = 1300, vector = 1150 }}
[connections]
samples = {{ from = "in", to = "fir", bytes = 4096 }}
filtered = {{ from = "fir", to = "fft", bytes = 4096, count = {count} }}
spectrum = {{ from = "fft", to = "out", bytes = 4096 }}
"""
TUTORIAL = {
    "narrow-port": _PIPELINE.format(width=32, count=1),
    "single-buffer": _PIPELINE.format(width=128, count=1),
    "balanced": _PIPELINE.format(width=128, count=2),
}


def page_of(folder, **measurements):
    """The report of a profile that is made of these fields."""
    path = folder / "report.html"
    path.write_text(render_html(analyze(Profile(**measurements)), "run"), "utf-8")
    return path
