"""Reports and LaTeX tables, above all with users' words in them."""

import shutil
import subprocess
from base64 import b64decode
from html.parser import HTMLParser

import pytest

import multiband_gp as mgp
from multiband_gp import kernels as k
from multiband_gp import latex

NAME = "<script>alert(1)</script> & 100% \\input{x}"
BANDS = {"g": "[g_$1]", "r": "<b>r</b>#^~"}


@pytest.fixture(scope="module")
def evidence(tmp_path_factory):
    demo = mgp.simulated_j0252(epochs=24).select(list(BANDS))
    lc = mgp.LightCurve(demo.time, demo.value, demo.error, list(map(BANDS.get, demo.band)))
    lc.write(path := tmp_path_factory.mktemp("data") / "a&b.csv")
    wave = mgp.signals.Sinusoid(mgp.priors.LogUniform(300, 3000))
    return mgp.evidence(mgp.Model(mgp.ICM(k.DRW()), wave), mgp.read(path).with_name(NAME))


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.links += [value for key, value in attrs if key in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_the_report_is_self_contained_and_users_words_stay_text(evidence, tmp_path):
    path = mgp.report(evidence, tmp_path / "new" / "report.html")
    page = Page(path.read_text(encoding="utf-8"))
    assert list(path.parent.iterdir()) == [path] and not page.tags & {"script", "link"}
    assert len(page.links) >= 6
    assert all(
        b64decode(link.removeprefix("data:image/png;base64,"))[1:4] == b"PNG" for link in page.links
    )
    amplitude = evidence.amplitudes[BANDS["r"]].whole
    for wanted in (
        NAME,
        BANDS["r"],
        "a&b.csv",
        mgp.__version__,
        str(amplitude),
        "LogUniform(300, 3000)",
    ):
        assert wanted in page.text


def test_what_cannot_be_reported_is_refused_and_an_earlier_page_stays(evidence, tmp_path):
    (path := tmp_path / "report.html").write_text("earlier")
    with pytest.raises(mgp.InputError, match="not of a LightCurve"):
        mgp.report(evidence.lc, path)
    with pytest.raises(mgp.InputError, match="file's name"):
        mgp.report(evidence, tmp_path)
    assert path.read_text() == "earlier"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1525 +42 -33.", "$1525^{+42}_{-33}$."),
        ("(-1.5 +0.2 -0.1)e-15", r"$-1.5^{+0.2}_{-0.1}\times10^{-15}$"),
        ("9.5e-07 ± 1", r"$9.5\times10^{-7}$ $\pm$ 1"),
        ("PG 1302-102, J1e-05", "PG 1302-102, J1e-05"),
        ("\\input{a_b} 5% Hβ", r"\textbackslash{}input\{a\_b\} 5\% H$\beta$"),
    ],
)
def test_numbers_become_mathematics_and_words_do_not(text, expected):
    assert latex.escape(text) == expected


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_tables_compile_with_no_package(evidence, tmp_path):
    text = rf"\documentclass{{article}}\begin{{document}}{evidence.to_latex()}\end{{document}}"
    (tmp_path / "paper.tex").write_text(text, encoding="utf-8")
    subprocess.run(["pdflatex", "-halt-on-error", "paper.tex"], cwd=tmp_path, check=True)
    assert (tmp_path / "paper.pdf").stat().st_size
