"""One table, saved in the ways that people and spreadsheets save it."""

import bz2
import gzip

import numpy as np
import pytest

from multiband_gp import InputError, read
from multiband_gp.data.formats import loading, text

CLEAN = (
    "mjd,band,mag,mag_err\n58000.25,g,19.125,0.025\n58001.5,r,18.5,0.03\n58003.75,g,19.25,0.02\n"
)
HEADER, BODY = CLEAN.split("\n", 1)
SPACED = CLEAN.replace(",", " ")
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")

FORMS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "markdown": "".join(
        f"| {line.replace(',', ' | ')} |\n" for line in (HEADER, "---,---,---,---", *BODY.split())
    ),
    "spaces": SPACED,
    "ragged spaces": "  " + SPACED.replace(" ", " \t  ").replace("\n", "  \n "),
    "padded": CLEAN.replace(",", " , "),
    "decimal commas": EUROPEAN,
    "decimal commas and spaces": EUROPEAN.replace(";", " "),
    "decimal commas and tabs": EUROPEAN.replace(";", "\t"),
    "quoted decimal commas": "".join(
        '"' + line.replace(";", '","') + '"\n' for line in EUROPEAN.split()
    ),
    "thousands points": EUROPEAN.replace("580", "58.0"),
    "thousands spaces": EUROPEAN.replace("580", "58\u00a00"),
    "thousands commas": CLEAN.replace(",", "\t").replace("580", "58,0"),
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "title": "Light curve of NGC 4395, 2017 to 2020,,,\n,,,\n" + CLEAN,
    "export details": "Exported,2024-01-02,,\nPosition,186.45,33.54,\n\n" + CLEAN,
    "Excel's separator line": "sep=;\n" + EUROPEAN,
    "long preamble": "A line of prose about 2 of the 3 bands\n" * 300 + CLEAN,
    "long comments": "# a comment\n" * 3000 + CLEAN,
    "blank rows": CLEAN.replace("\n", "\n\n,,,\n  \n"),
    "comments": "# from the archive\n" + CLEAN.replace("58001", "#58009,g,1,1\n58001"),
    "trailing comment": SPACED.replace("0.03", "0.03 # cloud"),
    "commented header": "# A quasar\n# " + SPACED,
    "commented header with commas": "# " + HEADER + "\n" + BODY.replace(",", " "),
    "units in a spaced header": "MJD (d)  band  mag (AB)  mag_err (AB)\n" + BODY.replace(",", " "),
    "names with spaces": "MJD  Filter  Magnitude  Mag Error\n" + BODY.replace(",", " "),
    "capitals": HEADER.upper() + "\n" + BODY,
    "words": "Modified Julian Date,Filter,Magnitude,Magnitude Error\n" + BODY,
    "units row": HEADER + "\nd,,mag,mag\n---,---,---,---\n" + BODY,
    "group row": "When,What,Photometry,\n" + CLEAN,
    "totals": CLEAN + "Total,,56.875,0.075\n",
    "footnote": CLEAN + "Source: the archive\n",
    "trailing separators": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "omitted last cells": HEADER + ",note\n" + BODY.replace("0.03", "0.03,cloud"),
    "repeated header": CLEAN.replace("58003", HEADER + "\n58003"),
    "quoted line break": HEADER + ",note\n" + BODY.replace("\n", ',"a\nb"\n'),
    "unclosed quote": HEADER + ",note\n" + BODY.replace("\n", ',"thin cloud\n'),
    "index column": "".join(
        f"{at},{line}\n" for at, line in zip(("", 0, 1, 2), CLEAN.split(), strict=True)
    ),
    "Fortran exponents": CLEAN.replace("0.025", "2.5D-02"),
    "Latin-1 note": (HEADER + ",note\n" + BODY.replace("\n", ",Orléans\n")).encode("latin-1"),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode(), 1),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_result(parse, form):
    lc = parse(FORMS[form])
    assert lc.time.tolist() == [58000.25, 58001.5, 58003.75]
    assert lc.value.tolist() == [19.125, 18.5, 19.25]
    assert lc.error.tolist() == [0.025, 0.03, 0.02]
    assert (lc.band.tolist(), lc.unit, lc.dropped) == (["g", "r", "g"], "mag", {})


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        (HEADER, "no rows"),
        ("<html><body>Service unavailable</body></html>", "found no rows"),
        (CLEAN.encode("utf-16"), "UTF-8"),
        (CLEAN.replace(".", ","), "commas in numbers"),
        (CLEAN + "58004.5,g,19,2,0.02\n", "line 5 has 5 cells"),
        (SPACED + "58004.5 19.2 0.02\n", "line 5 has 3 cells"),
        (CLEAN.replace("18.5", "about 18.5"), "'about 18.5' in column 'mag'"),
        ("t;flux;err\n1;1,234;1,001\n2;1,345;1,002\n", "thousands"),
        (CLEAN.replace("0.03", "-0.03"), "negative"),
        (gzip.compress(CLEAN.encode())[:-9], "damaged"),
        (b"PAR1 and nothing more", "damaged"),
        (b"SIMPLE  = nothing more", "damaged"),
        (b"PK\x03\x04 and nothing more", "damaged"),
    ],
)
def test_refusals_name_the_file_and_the_cause(parse, content, cause):
    with pytest.raises(InputError, match=rf"lc\.csv: .*{cause}"):
        parse(content)


def test_a_gap_in_aligned_columns_does_not_shift_its_row(parse):
    lc = parse(
        "mjd      mag   err   airmass\n58000.5  19.1  0.02  1.2\n58001.5        0.02  1.3\n"
        "58002.5  19.3  0.04  1.4\n"
    )
    assert lc.value.tolist() == [19.1, 19.3]
    assert lc.dropped == {"missing value": 1}


@pytest.mark.parametrize("gap", ["", "NaN", "n/a", "#N/A", "--", "null", "inf", "cloudy"])
def test_a_gap_in_the_first_row_is_counted(parse, gap):
    lc = parse(f"mag,mjd,err\n{gap},58000.5,0.1\n19.1,58001.5,0.1\n19.2,58002.5,0.1\n")
    assert (len(lc), lc.dropped) == (2, {"missing value": 1})


def test_points_among_decimal_commas_are_not_taken_for_thousands(parse):
    with pytest.raises(InputError, match="thousands"):
        parse("mjd;flux;err\n58000,5;14,669;0,05\n58002,5;14.719;0,05\n")
    lc = parse("mjd;flux;err\n58000,5;14.66;0,05\n58002,5;14.719;0,05\n")
    assert lc.value.tolist() == [14.66, 14.719]


def test_a_long_file_is_read_to_the_last_digit(save):
    rows = np.random.default_rng(0).uniform([5e4, 1, 0.1], [6e4, 2, 0.2], (20_000, 3))
    rows = rows[rows[:, 0].argsort()]
    for separator in (",", "  "):
        lc = read(save("\n".join(separator.join(map(repr, row)) for row in rows.tolist())))
        assert np.array_equal(np.c_[lc.time, lc.value, lc.error], rows)


def test_limits_on_rows_and_bytes(parse, monkeypatch):
    monkeypatch.setattr(text, "MAX_POINTS", 2)
    with pytest.raises(InputError, match="3 rows is above the limit of 2"):
        parse(CLEAN)
    monkeypatch.setattr(loading, "MAX_BYTES", 1000)
    for content in (CLEAN * 100, gzip.compress(CLEAN.encode() * 100)):
        with pytest.raises(InputError, match="file is above the limit"):
            parse(content)
