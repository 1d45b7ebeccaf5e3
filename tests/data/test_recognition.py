import numpy as np
import pandas as pd
import pytest

from multiband_gp import InputError, read
from multiband_gp.data import clean, count_dropped, recognise


def frame(header):
    """Column k holds k + 1, plus a little for each row."""
    names = header.split(",")
    rows = np.arange(1.0, len(names) + 1) + np.array([[0], [0.25], [0.5]])
    return pd.DataFrame(rows, columns=names)


def picked(lc):
    """For each band, the places of its value and its error."""
    parts = {band: lc.select(band) for band in lc.bands}
    return {band: (part.value[0] - 1, part.error[0] - 1) for band, part in parts.items()}


@pytest.mark.parametrize(
    ("header", "value", "error", "unit"),
    [
        ("time,value,error", 1, 2, None),
        ("t,y,yerr", 1, 2, None),
        ("t,y,dy", 1, 2, None),
        ("mjd,e_mag,mag", 2, 1, "mag"),
        ("mjd,m,dm", 1, 2, "mag"),
        ("mjd,mag,merr,airmass", 1, 2, "mag"),
        ("mjd,Magnitude,Uncertainty", 1, 2, "mag"),
        ("mjd,limiting_mag,magzp,mag,sigma", 3, 4, "mag"),
        ("mjd,flux,flux_err,mag,mag_err", 3, 4, "mag"),
        ("mjd,flux,flux_err,mag", 1, 2, None),
        ("mjd,x,x_err,y,y_err,flux,flux_err", 5, 6, None),
        ("mjd,z,z_err,mag,err", 3, 4, "mag"),
        ("MJD_OBS,FLUX_AUTO,FLUX_ERR_AUTO,FLUX_PSF,FLUX_ERR_PSF", 3, 4, None),
        ("mjd,Flux Density (mJy),Error (mJy)", 1, 2, "mJy"),
        ("mjd,flux_uJy,flux_err_uJy", 1, 2, "uJy"),
        ("mjd,S [Jy],e_S [Jy]", 1, 2, "Jy"),
        ("TIME,RATE,ERROR,FRACEXP", 1, 2, None),
        ("mjd,rv,rv_err", 1, 2, None),
        ("mjd,mag,magerr,ra_err,flux_upper", 1, 2, "mag"),
    ],
)
def test_long_tables(header, value, error, unit):
    lc = read(frame(header))
    assert (picked(lc), lc.unit) == ({"unnamed": (value, error)}, unit)


@pytest.mark.parametrize(
    ("header", "bands"),
    [
        ("mjd,g,g_err,i,i_err", "gi"),
        ("mjd,g,gerr,r,rerr", "gr"),
        ("mjd,g,err,r,err", "gr"),
        ("mjd,g,dg,y,dy", "gy"),
        ("mjd,gmag,e_gmag,imag,e_imag", "gi"),
        ("mjd,mag_g,magerr_g,mag_r,magerr_r", "gr"),
        ("mjd,mag_g,err_g,mag_r,err_r", "gr"),
        ("mjd,g_flux,g_flux_err,z_flux,z_flux_err", "gz"),
        ("mjd,psfMag_u,psfMagErr_u,psfMag_g,psfMagErr_g", "ug"),
        ("MJD,G_MAG,G_ERR,R_MAG,R_ERR", "gr"),
        ("jd,B,e_B,V,e_V", "BV"),
        ("jd,bmag,berr,vmag,verr", "BV"),
        ("jd,r,r_err,R,R_err", "rR"),
        ("mjd,mag (g),err (g),mag (r),err (r)", "gr"),
        ("mjd,flux_8GHz,err_8GHz,flux_4.8GHz,err_4.8GHz", ("8 GHz", "4.8 GHz")),
        ("mjd,F555W,F555W_err,F814W,F814W_err", ("F555W", "F814W")),
    ],
)
def test_wide_tables(header, bands):
    assert picked(read(frame(header))) == {bands[0]: (1, 2), bands[1]: (3, 4)}


@pytest.mark.parametrize(
    "header", ["mjd_g,g,g_err,mjd_r,r,r_err", "t_g,g,g_err,t_r,r,r_err", "mjd,g,g_err,mjd,r,r_err"]
)
def test_each_band_keeps_its_own_times(header):
    lc = read(frame(header))
    assert (lc.select("g").time[0], lc.select("r").time[0]) == (1, 4)


@pytest.mark.parametrize(
    "header",
    [
        "a,d,k",
        "mjd,mag",
        "mjd,mag1,mag1_err,mag2,mag2_err",
        "mjd,flux_auto,flux_auto_err,flux_aper,flux_aper_err",
        "mjd,flux,flux_err_low,flux_err_high",
        "mjd,g_mag,g_err,r_mag",
        "mjd,g,g_err,r",
        "mjd,V_mag,V_err,radio_flux,radio_flux_err",
        "mjd,mag,mag_err,mag,mag_err",
        "mjd,flux (mJy),err (%)",
    ],
)
def test_doubt_lists_the_columns(header):
    with pytest.raises(InputError, match=f"The columns are: {header.split(',')[0]}, "):
        read(frame(header))


def test_errors_are_brought_to_the_unit_of_the_values():
    assert read(frame("mjd,mag,err (mmag)")).error[0] == pytest.approx(0.003)
    assert read(frame("mjd,flux (Jy),err (mJy)")).error[0] == pytest.approx(0.003)


def test_columns_by_name_place_and_role():
    table = frame("when,a,da,k,dk")
    assert picked(read(table, columns={"time": "WHEN", "value": "k"})) == {"unnamed": (3, 4)}
    assert read(table, columns={"time": 0, "mag": 1, "error": -1}).error[0] == 5
    wide = {"g": (1, 2), "r": (3, 4)}
    assert picked(read(table, columns=["time", "flux:g", "error:g", "flux:r", "error:r"])) == wide
    assert picked(read(table, columns={"time": "when", "flux": {"g": "a", "r": "k"}})) == wide
    with pytest.raises(InputError, match="no column 'then'"):
        read(table, columns={"time": "then"})
    with pytest.raises(InputError, match="not a role"):
        read(table, columns={"colour": "a"})


def test_files_without_a_header(parse):
    assert parse("5430.5 7.9 0.07\n5431.5 7.8 0.09\n").value.tolist() == [7.9, 7.8]
    lc = parse("g 56683.5 4.9 0.1 LCO1\ng 56684.5 4.8 0.1 CrAO\nu 56684.5 4.7 0.1 LCO1\n")
    assert lc.series == ("u", "g/CrAO", "g/LCO1")
    for doubtful in (
        "1 2 3 4 5\n2 3 4 5 6\n",
        "0.1 19.1 58000\n0.1 19.2 58001\n0.1 19.3 58002\n",
        "1 2 3 x1\n2 3 4 x2\n",
    ):
        with pytest.raises(InputError, match="--columns"):
            parse(doubtful)


@pytest.mark.parametrize(
    ("header", "cells", "series"),
    [
        ("filter", ("R", "r", "I", "i"), ("r", "R", "i", "I")),
        ("colour", ("r", "g"), ("g", "r")),
        ("band", ("ZTF_g", "sdssg", "zr."), ("g/SDSS", "g/ZTF", "r")),
        ("band", ("soft", "hard", "V"), ("V", "soft", "hard")),
        ("Freq (GHz)", (4.8, 14.5, 8.0), ("14.5 GHz", "8 GHz", "4.8 GHz")),
        ("frequency_MHz", (4800, 14500), ("14.5 GHz", "4.8 GHz")),
        ("wavelength [nm]", (650, 480), ("480 nm", "650 nm")),
        ("telescope", ("Swope", "swope", "LCO"), ("unnamed/LCO", "unnamed/Swope")),
        ("source", ("ZTF", "ATLAS"), ("unnamed/ATLAS", "unnamed/ZTF")),
        ("id", (1, 2, 3), ("unnamed",)),
        ("good", ("Y", "Y", "N"), ("unnamed",)),
        ("grade", ("B", "G"), ("unnamed",)),
    ],
)
def test_bands_and_surveys(header, cells, series):
    table = pd.DataFrame(
        {"mjd": 58000.0 + np.arange(len(cells)), "flux": 2.0, "err": 0.1, header: cells}
    )
    assert read(table).series == series


def test_an_emptied_band_column_is_not_one_band(parse):
    table = "mjd,mag,err,filter\n58000,19,0.1,\n58001,18,0.1,\n"
    with pytest.raises(InputError, match="'filter' is empty"):
        parse(table)
    assert parse(table, band="g").bands == ("g",)


def test_chunks_of_many_objects_clean_like_the_whole():
    table = pd.DataFrame(
        {
            "object": [1, 1, 1, 2, 2, 2],
            "jd": 2458000.5 + np.arange(6),
            "band": "g",
            "mag": [19, -99.99, 19.2, 18, 18.1, 18.2],
            "mag_err": [0.1, 0.1, 0, 0, 0, 0],
        }
    )
    layout = recognise(table[:2])
    rows = pd.concat([clean(table[:3], layout), clean(table[3:], layout)])
    assert rows.time.tolist() == list(range(58000, 58006))
    assert rows.dropped.isna().tolist() == [True, False, False, True, True, True]
    assert count_dropped(clean(table, layout)) == {"missing value": 1, "zero error": 1}
    assert (layout.object, layout.unit, len(clean(table[:0], layout))) == ("object", "mag", 0)


@pytest.mark.parametrize("cell", ["#DIV/0!", "<2000.5", "cloud"])
def test_fluxes_the_size_of_wavelengths_are_not_bands(parse, cell):
    rows = "".join(f"{58001 + day},{2000.5 + day},2,1400.5,3\n" for day in range(5))
    lc = parse(f"mjd,g_flux,g_err,r_flux,r_err\n58000,{cell},2,1400.5,3\n{rows}")
    assert (lc.bands, len(lc), sum(lc.dropped.values())) == (("g", "r"), 11, 1)
