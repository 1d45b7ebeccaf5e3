"""Real files from each archive. Every row is either used or counted."""

import numpy as np
import pytest

from multiband_gp import InputError, read

# Files, their measurements (counted with other tools), bands, unit, and the first day.
KNOWN = [
    ("formats/PS-5*", 74, "g r i z y", "Jy", 55009),
    ("formats/aavso*", 13753, "B SG V CV SR R CR SI I", "mag", 53377),
    ("formats/alerce*", 337, "g r", "mag", 58258),
    ("formats/data_thumbnail*", 25, "r", "mag", 60638),
    ("formats/gaia*", 251, "BP G RP", "mag", 56902),
    ("formats/ipac*", 86, "g r i", "uJy", 59816),
    ("formats/kplr*", 4354, "Kepler", "e-/s", 55002),
    ("formats/obs_LCOGT*", 552, "B R", "mag", 58833),
    ("formats/stripe82*", 280, "u g r i z", "mag", 51081),
    ("formats/vizier*", 823, "g r i", "mag", 55615),
    ("pg1302/*[9SR].dat", 1148, "unnamed", "mag", 52668),
    ("pg1553/*weekly*", 846, "0.1-100 GeV", "photons cm-2 s-1", 54686),
    ("quasars_des/J002639*/*", 342, "g r i z", None, 56520),
    ("quasars_ztf/J0920*", 331, "g r", "mag", 58218),
    ("radio/2200+420", 1844, "8.3 GHz 2.25 GHz", "Jy", 50646),
    ("reverberation/fairall9/*", 4577, "W2 M2 W1 U B V HX SX", None, 58251),
    ("reverberation/grier2012/Mrk6*", 299, "continuum Hbeta", None, 5430),
    ("reverberation/mcg0811/*", 250, "u g r i z", None, 56639),
    (
        "reverberation/ngc5548/*",
        3180,
        "1157 1367 1478 1746 UVW2 UVM2 UVW1 u U B b g V v r i z X",
        None,
        56709,
    ),
]


@pytest.mark.parametrize(("pattern", "count", "bands", "unit", "first_day"), KNOWN)
def test_real_files(real_data, pattern, count, bands, unit, first_day):
    lc = read(sorted(real_data.glob(pattern)))
    assert len(lc) + sum(lc.dropped.values()) == count
    assert (" ".join(lc.bands), lc.unit, int(lc.time[0])) == (bands, unit, first_day)


def test_neighbours_five_arcseconds_apart_are_two_sources(real_data):
    path = real_data / "formats/TimeSeriesZTF.xml"
    with pytest.raises(InputError, match="2 sources at different positions"):
        read(path)
    assert np.median(read(path, object=686103400106565).value) == pytest.approx(17.0, abs=0.01)


def test_four_surveys_eclipse_at_one_phase(real_data):
    lc = read(real_data.glob("eclipsing_binary/*"))
    assert lc.series == ("g/ASAS-SN", "g/ZTF", "c", "V/ASAS-SN", "V/CRTS", "r", "o", "i")
    medians = np.array([np.median(lc.value[lc.series_index == at]) for at in range(8)])
    faint = lc.value - medians[lc.series_index] > np.maximum(0.3, 5 * lc.error)
    phase = lc.time / 13.09263 % 1
    counts, edges = np.histogram(phase[faint], 50, (0, 1))
    offset = (phase - edges[counts.argmax()] + 0.5) % 1 - 0.5
    in_eclipse = faint & (np.abs(offset) < 0.06)
    centres = [np.median(offset[in_eclipse & (lc.survey == name)]) for name in set(lc.survey)]
    # Half a day, the error of confusing JD with MJD, would be 0.038 in phase.
    assert np.ptp(centres) < 0.01


def test_binning_reproduces_zhu_and_thrane(real_data):
    ours = read(real_data / "pg1302/PG1302_LINEAR.dat").bin(1, error="scatter")
    theirs = read(real_data / "pg1302/PG1302_LINEAR_binned1.dat")
    assert len(ours) == len(theirs) == 138
    for column in ("time", "value", "error"):
        np.testing.assert_allclose(
            getattr(ours, column), getattr(theirs, column), rtol=0, atol=2e-6
        )
