"""Simulated files whose bands, values or layout are easily misread."""

import numpy as np
import pandas as pd
import pytest
from astropy.table import Table

from multiband_gp import InputError, read
from multiband_gp.cli.main import main
from multiband_gp.data import Archive, Cut, Measure, archives, register_archive

CASES = {
    "aavso_differential.csv": (2, "V", 59000),
    "alerts_fink.csv": (147, "g", 58001.09534),
    "alerts_fink_rubin.csv": (3, "g i", 61000.1),
    "alerts_lasair.csv": (147, "g", 58001.09534),
    "asas3.txt": (4, "V", 52500.2),
    "asassn_g.dat": (2, "g", 58100.2),
    "astroimagej.xls": (6, "unnamed", 59000.2031),
    "astropy_time.fits": (624, "unnamed", 58999.5),
    "bin_edges.csv": (5, "unnamed", 58005),
    "bin_start.fits": (40, "unnamed", 50353.03403),
    "capital_bands.csv": (4, "G R", 58000),
    "detected_column.csv": (12, "0 1 2 3 4 5", 59750.4),
    "fixed_width.txt": (6, "V", 59000),
    "javelin.dat": (12, "continuum line 1", 59000),
    "lco_bands.csv": (6, "g r i", 58000),
    "lcurve.fits": (30, "unnamed", 57000.25),
    "lensed_images.rdb": (12, "A B", 58000),
    "long_names.csv": (5, "unnamed", 59000),
    "neowise.csv": (12, "W1 W2", 57000),
    "r_aql.txt": (8, "unnamed", 58999.9),
    "snana.dat": (6, "g r", 59000),
    "tess_flags.fits": (604, "TESS", 59000.33333),
    "tess_qlp.fits": (624, "TESS", 58999.5),
    "three_clocks.csv": (2, "unnamed", 59000.2058),
    "vector_rate.fits": (120, "band 1 band 2 band 3", 51543.875),
    "xrt.qdp": (12, "unnamed", 59100),
    "xrt_detailed.qdp": (12, "unnamed", 59100),
}


@pytest.mark.parametrize("name", CASES)
def test_cases_beside_the_real_data(real_data, name):
    if not (path := real_data.parent / "cases/files" / name).exists():
        pytest.skip("the cases are not beside the data")
    lc = read(path)
    assert (len(lc), " ".join(lc.bands), round(lc.time[0], 5)) == CASES[name]


def test_an_x_ray_visit_has_two_energy_bands(real_data):
    lc = read(real_data.glob("xray/*"))
    assert (lc.bands, len(lc.series), lc.time_system) == (("2-10 keV", "0.3-2 keV"), 4, "BJD_TDB")


@pytest.mark.parametrize(
    "text",
    [
        "i:jd,i:fid,i:magpsf,i:sigmapsf,i:isdiffpos\n2458001,1,18.9,.1,t\n2458002,1,21.4,.1,f\n",
        "MJD,filter,unforced_mag,unforced_mag_error,unforced_mag_status\n"
        "58001,g,18.9,.1,positive\n58002,g,21.4,.1,negative\n58003,g,20,,limit\n",
        "ant_mjd,ant_passband,ant_mag,ant_magerr,ztf_isdiffpos\n58001,g,18.9,.1,1\n58002,g,21.4,.1,0\n",
    ],
)
def test_alerts_keep_their_sign(parse, text):
    lc = parse(text)
    np.testing.assert_allclose(lc.value, [100, -10])
    assert (lc.bands, len(lc.limits)) == (("g",), 0)


def test_a_column_of_bands_outranks_a_name(parse):
    text = "mjd,filter,r_mag,r_err\n58000,g,15,.01\n58001,i,14,.01\n"
    with pytest.raises(InputError, match="gives the bands g, i"):
        parse(text)
    assert parse(text, columns={"value": "r_mag"}).bands == ("g", "i")


@pytest.mark.parametrize("name", ["r_aql.txt", "V_404_Cyg.txt", "H_1743-322.txt"])
def test_a_stars_letter_is_no_band(save, name):
    assert read(save("58000 8 .1\n58001 9 .1\n", name)).bands == ("unnamed",)


def test_a_significance_is_never_an_error(parse):
    assert parse("mjd,flux,sigma,error\n58000,50,12,4\n").error.tolist() == [4]
    assert parse("mjd,flux,flux_sig,flux_err\n58000,50,12,4\n").error.tolist() == [4]
    for text in ("mjd,rate,sigma\n58000,.02,12\n", "mjd,flux,err_lo,err_hi,sigma\n1,50,4,5,12\n"):
        with pytest.raises(InputError, match="--error-column"):
            parse(text)


def test_vega_magnitudes_become_their_own_fluxes(save):
    radio = save("mjd,flux (Jy),err\n58000,1,.02\n", "15GHz.csv")
    stated = save("mjd,mag (Vega),err\n58000,10,.02\n", "a/W1.csv")
    silent = save("mjd,mag,err\n58000,10,.02\n", "b/W1.csv")
    with pytest.raises(InputError, match="Vega or AB"):
        read(silent, radio)
    for lc in (read(stated, radio), read(silent, radio, unit="Vega"), read(stated).to_flux("Jy")):
        # W1's zero magnitude is 309.54 Jy.
        assert lc.select("W1").value[0] == pytest.approx(0.030954, rel=1e-3)


def test_observers_may_agree_but_not_repeat_themselves(parse):
    text = "JD,mag,observer\n" + "".join(f"2459000.4,8.0,{who}\n" for who in "ABCA")
    lc = parse(text, default_error=0.2)
    assert (len(lc), lc.dropped) == (3, {"duplicate": 1})


def test_sentinels_among_differences_and_errors(parse):
    forced = parse(
        "jd,filter,zpdiff,forcediffimflux,forcediffimfluxunc\n2459001,ZTF_g,23.9,-99,20\n"
        "2459002,ZTF_g,23.9,-99999,-99999\n2459003,ZTF_g,23.9,-99999,20\n2459004,ZTF_g,23.9,5,-99999\n"
    )
    assert forced.dropped == {"missing value": 2, "missing error": 1}
    plain = parse("t,flux,err\n1,-999,9\n2,-1200.5,9\n3,-800.25,9\n4,3.5,-1\n")
    assert plain.value.tolist() == [-1200.5, -800.25]


def test_a_faint_asas_sn_source_keeps_its_fluxes(parse):
    rows = "".join(f"245800{at}.7,{at - 1},.5,17.5,99.999,17.5,bA\n" for at in range(6))
    lc = parse(f"jd,flux,flux_err,mag,mag_err,limit,camera\n{rows}")
    assert (lc.value.tolist(), lc.unit, lc.bands) == ([-1, 0, 1, 2, 3, 4], "mJy", ("g",))


def test_each_atlas_template_has_its_own_offset(parse):
    rows = "".join(f"{mjd} -19 .1 -50 9 o\n" for mjd in (58416, 58418, 58881, 58883))
    assert parse(f"###MJD m dm uJy duJy F\n{rows}").series_index.tolist() == [0, 1, 1, 2]


def test_rubin_follows_its_guidance():
    flags = [
        "invalidPsfFlag",
        "pixelFlags_edge",
        "psfDiffFlux_flag",
        "diff_PixelFlags_nodataCenter",
    ]
    table = pd.DataFrame(np.eye(6, 4, dtype=bool), columns=flags).assign(
        midpointMjdTai=60600.0 + np.arange(6),
        band="r",
        psfFlux=900.0,
        psfFluxErr=7.0,
        psfDiffFlux=-5.0,
        psfDiffFluxErr=8.0,
        psfDiffFluxErr_corrected=9.0,
    )
    lc, direct = read(table), read(table, columns={"value": "psfFlux"})
    assert (lc.value.tolist(), lc.error[0], lc.unit) == ([-5, -5], 9, "nJy")
    assert (direct.value.tolist(), direct.error[0], direct.unit) == ([900] * 4, 7, "nJy")


def test_tess_quick_look_keeps_its_trend():
    columns = {"TIME": [1.0, 2], "SAP_FLUX": [0.9, 0.8], "DET_FLUX": [1.0, 1]}
    lc = read(Table({**columns, "DET_FLUX_ERR": [0.1, 0.1], "QUALITY": [0, 4096]}))
    assert (lc.value.tolist(), lc.time[0], lc.instruments) == ([0.9], 57000.5, ("tess",))


def test_swift_qdp(parse):
    lc = parse(
        "READ TERR 1 2\n! WT data\n86.4 1 -1 100 12 -10\nNO NO NO NO NO NO\n! PC data\n"
        "8640 9 -9 1 .2 -.2\nNO NO NO NO NO NO\n! PC Upper limits\n864000 99 -99 .001 0 0\n"
    )
    np.testing.assert_allclose([lc.time, lc.error], [[0.001, 0.1], [11, 0.2]])
    assert lc.limits.value.tolist() == [0.001]
    parts = ("hard data", "soft data", "hardness ratio")
    sections = (f"! PC -- {part}\n100 1 -1 .5 .1\nNO NO NO NO NO\n" for part in parts)
    assert parse("READ TERR 1\nREAD SERR 2\n" + "".join(sections)).bands == ("hard", "soft")


def test_counts_become_rates(parse):
    lc = parse("time_s,counts,error,exposure\n0,0,0,0\n50,0,0,2\n100,1,1,2\n150,9,3,6\n")
    assert (lc.value.tolist(), lc.error.tolist()) == ([0, 0.5, 1.5], [0.5] * 3)
    assert parse("time_s,counts,counts_err,rate,rate_err\n0,9,3,.9,.3\n").value.tolist() == [0.9]


def test_wise_flags_are_each_bands_own(parse):
    lc = parse(
        "mjd,w1mpro,w1sigmpro,w2mpro,w2sigmpro,cc_flags,moon_masked,qual_frame\n"
        "57000,12,.1,11,.1,0000,00,10\n57001,12,.1,11,.1,0D00,00,10\n57002,12,.1,11,.1,0000,10,10\n"
        "57003,12,.1,11,.1,0000,00,0\n57004,12,.1,14,null,0000,00,10\n"
    )
    assert (lc.time[lc.band == "W1"] % 10).tolist() == [0, 1, 4]
    assert (lc.time[lc.band == "W2"] % 10).tolist() == [0, 2]
    assert (lc.limits.value.tolist(), lc.vega_bands) == ([14], ("W1", "W2"))


def test_asas_3_blocks_are_read_by_their_own_headers(parse):
    lc = parse(
        "#dataset= 1 ; 1 F1\n#  HJD MAG_4 MAG_0 MER_4 MER_0 GRADE\n 2140.5 5.1 5.7 .03 .05 A\n"
        "#dataset= 2 ; 1 F2\n#  HJD MAG_0 MAG_4 MER_0 MER_4 GRADE\n 2150.5 5.8 5.2 .05 .03 B\n"
    )
    assert (lc.value.tolist(), lc.time[0], len(lc.series)) == ([5.1, 5.2], 52140, 2)


@pytest.mark.parametrize(
    ("text", "series", "values"),
    [
        ("2\n1\n1 9 .1\n2\n1 3 .1\n2 4 .1\n", ("continuum", "line 1"), [9, 3, 4]),
        (
            "SNID: 1\nVARLIST: MJD BAND FLUXCAL FLUXCALERR MAG MAGERR\n"
            "OBS: 56534 g -3 2 99 -9\nOBS: 56535 r 13 2 24.7 .2\nEND:\n",
            ("g", "r"),
            [-3, 13],
        ),
        ("MJD,mag_A,err_A,mag_B,err_B\n53000,2,.1,3,.1\n", ("A", "B"), [2, 3]),
        ("time,flux,fluxerr,zp,zpsys\n1,3,1,25,ab\n2,20,1,27.5,ab\n", ("unnamed",), [3, 2]),
        (
            "  MJD  mag  err   Telescope\n59000 17.0 0.03 Las Cumbres\n"
            "59001 17.5 0.03  Mount Hill\n",
            ("unnamed/Las Cumbres", "unnamed/Mount Hill"),
            [17, 17.5],
        ),
        ("mjd,flux,flux_err,detected\n1,-2,3,0\n2,40,3,1\n", ("unnamed",), [-2, 40]),
    ],
)
def test_layouts(parse, text, series, values):
    lc = parse(text)
    assert (lc.series, lc.value.tolist()) == (series, pytest.approx(values))


def test_bins_by_their_edges_with_limits_in_their_own_column(parse):
    lc = parse("tstart,tstop,flux,flux_err,flux_ul,is_ul\n0,2,9,1,11,False\n2,4,1,1,3,True\n")
    assert (lc.time.tolist(), lc.limits.time.tolist(), lc.limits.value.tolist()) == ([1], [3], [3])


def test_an_archive_of_ones_own(monkeypatch):
    monkeypatch.setattr(archives, "_ARCHIVES", [])
    measure = Measure("ADU [e]", "noise", is_flux=True)
    cuts = (Cut.among("Sky", "Cloud"),)
    register_archive(Archive("Mine", ("ADU [e]",), (measure,), time="night", cuts=cuts))
    lc = read({"night": [1, 2], "ADU [e]": [90, 20], "noise": 3, "Sky": ["clear", "cloud"]})
    assert (lc.value.tolist(), lc.series_survey) == ([90], ("Mine",))


def test_columns_for_each_file(save, capsys):
    files = save("t,a,e\n1,5,.1\n", "g.csv"), save("t,a,k,e\n2,0,7,.1\n", "r.csv")
    assert read(files, columns=[{"flux": "a"}, ["time", "-", "flux", "error"]]).value.tolist() == [
        5,
        7,
    ]
    assert main(["info", *map(str, files), "--value-column", "a", "--value-column", "k"]) == 0
    assert "value k" in capsys.readouterr().out
