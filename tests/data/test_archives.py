"""Small simulated files in each archive's layout."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from astropy.io import fits

from multiband_gp import InputError, read
from multiband_gp.data import unnest


def test_ztf_light_curve(parse):
    text = (
        "oid,hjd,mjd,mag,magerr,catflags,filtercode,ra,dec,limitmag\n"
        "1,2458200.903,58200.4,15.2,0.01,0,zg,10.0,20.0,21\n"
        "1,2458201.903,58201.4,15.9,0.01,32768,zg,10.0,20.0,21\n"
        "2,2458202.903,58202.4,14.2,0.01,0,zr,10.0001,20.0,21\n"
    )
    lc = parse(text)
    np.testing.assert_allclose(lc.time, [58200.403, 58202.403], rtol=0, atol=1e-8)
    assert (lc.time_system, lc.bands) == ("HJD_UTC", ("g", "r"))
    assert (lc.series_survey, lc.dropped) == (("ZTF", "ZTF"), {"quality flag": 1})
    assert len(parse(text, keep_flagged=True)) == 3


def test_ztf_forced_photometry_is_calibrated_and_keeps_its_sign(parse):
    lc = parse(
        "# Requested JD start = 2459000.5 days\n"
        " index, field, filter, infobitssci, zpdiff, jd, forcediffimflux,"
        " forcediffimfluxunc, refjdstart, procstatus\n#\n"
        " 0 506 ZTF_g 0 26.4 2459001.5 -99 20 2458300.5 0\n"
        " 1 506 ZTF_g 0 23.9 2459002.5 30 2 2458300.5 56,57\n"
        " 2 506 ZTF_g 33554432 26.4 2459003.5 10 20 2458300.5 0\n"
        " 3 506 ZTF_g 0 26.4 2459004.5 null null 2458300.5 61\n"
        " 4 1552 ZTF_g 0 26.4 2459005.5 10 20 2458300.5 0\n"
    )
    np.testing.assert_allclose([lc.value, lc.error], [[-9.9, 30, 1], [2, 2, 2]])
    assert (lc.unit, lc.time[0], len(lc.series)) == ("uJy", 59001, 2)
    assert lc.dropped == {"missing value": 1, "quality flag": 1}


def test_asas_sn_sky_patrols(parse):
    first = parse(
        "HJD,UT Date,Camera,FWHM,Limit,mag,mag_err,flux(mJy),flux_err,Filter\n"
        "2457000.75,2014-12-09.25,ba,2.4,16.2,14.6,0.05,5.2,0.2,V\n"
        "2457001.75,2014-12-10.25,ba,2.4,13.9,>13.9,99.990,3.5,2.1,V\n"
        "2457002.75,2014-12-11.25,ba,2.4,99.990,99.990,99.990,99.990,99.990,V\n"
    )
    assert (first.time[0], first.dropped) == (57000.25, {"upper limit": 1, "missing value": 1})
    second = parse(
        "# A comment\n\nJD,Flux,Flux Error,Mag,Mag Error,Limit,FWHM,Filter,Quality\n"
        "2457000.75,26.0,0.1,12.9,0.005,16.9,1.7,g,G\n"
        "2457001.75,26.0,0.1,12.8,0.005,16.9,1.7,g,B\n"
        "2457002.75,0.1,0.1,16.9,99.999,16.9,1.7,g,G\n"
    )
    assert (second.value.tolist(), second.dropped) == (
        [12.9],
        {"quality flag": 1, "upper limit": 1},
    )
    catalogue = parse("hjd,camera,mag,mag_err,flux,flux_err\n2457000.75,bc,11.2,0.02,124.5,2.2\n")
    assert catalogue.bands == ("V",)


def atlas(*fluxes):
    magnitudes = np.sign(fluxes) * (23.9 - 2.5 * np.log10(np.abs(fluxes)))
    rows = [
        f"{58000 + at} {magnitudes[at]:.3f} 0.02 {flux} 20 o 0 19.1 20.5"
        for at, flux in enumerate(fluxes)
    ]
    return "\n".join(
        ["###MJD m dm uJy duJy F err mag5sig Sky", *rows, "58999 -4.1 0.1 1e11 1e10 c 0 -2.5 -1.2"]
    )


def test_atlas_gives_magnitudes_unless_it_is_of_differences(parse):
    whole, differences = parse(atlas(1000, 10_000)), parse(atlas(100, -99, 30))
    assert (whole.unit, whole.value.tolist(), whole.dropped) == (
        "mag",
        [16.4, 13.9],
        {"quality flag": 1},
    )
    assert (differences.unit, differences.value.tolist()) == ("uJy", [100, -99, 30])


def test_crts_identifiers_at_one_position_are_one_source(parse):
    lc = parse(
        "MasterID,Mag,Magerr,RA,Dec,MJD,Blend\n"
        "11,14.3,0.05,210.1746,16.5664,53469.3,0\n"
        "21,14.4,0.05,210.1750,16.5667,53470.3,0\n"
        "21,13.4,0.05,210.1750,16.5667,53471.3,1\n"
    )
    assert (lc.bands, len(lc), lc.dropped) == (("V",), 2, {"quality flag": 1})


def test_pan_starrs(parse):
    lc = parse(
        "objID,filterID,obsTime,expTime,psfFlux,psfFluxErr,psfQfPerfect,apFlux,apFluxErr\n"
        "7,5,56787.6,30,2e-4,4e-6,0.99,3e-4,1e-6\n7,1,56788.6,30,1e-4,4e-6,0.99,3e-4,1e-6\n"
        "7,1,56789.6,30,1e-5,4e-6,0.3,3e-4,1e-6\n7,1,56790.6,30,-999,-999,0.99,3e-4,1e-6\n"
    )
    assert (lc.bands, lc.unit, lc.value.tolist()) == (("g", "y"), "Jy", [2e-4, 1e-4])


def test_gaia_long_and_wide(parse):
    long = parse(
        "source_id,transit_id,band,time,mag,flux,flux_error,rejected_by_photometry,"
        "rejected_by_variability\n"
        "5,1,G,1705.5,15.2,1000,10,false,false\n5,2,G,1706.5,19.2,25,10,false,true\n"
        "5,1,BP,1705.6,15.4,500,10,false,false\n"
    )
    wide = parse(
        "source_id,transit_id,g_transit_time,g_transit_flux,g_transit_flux_error,g_transit_mag,"
        "bp_obs_time,bp_flux,bp_flux_error,bp_mag,variability_flag_g_reject,"
        "variability_flag_bp_reject\n"
        "5,1,1705.5,1000,10,15.2,1705.6,500,10,15.4,false,false\n"
        "5,2,1706.5,25,10,19.2,,,,,true,false\n"
    )
    for lc in (long, wide):
        np.testing.assert_allclose(lc.time, [56902.5, 56902.6], rtol=1e-12)
        np.testing.assert_allclose(lc.error, [0.010857, 0.021715], rtol=1e-4)
        assert lc.band.tolist() == ["G", "BP"]


def test_alerce_takes_corrected_magnitudes_or_signed_fluxes(parse):
    header = (
        "mjd,fid,isdiffpos,magpsf,sigmapsf,magpsf_corr,sigmapsf_corr,sigmapsf_corr_ext,dubious\n"
    )
    corrected = parse(
        header
        + "58258.1,1,1,18.9,0.05,16.3,100,0.007,false\n"
        + "58259.1,2,-1,18.9,0.05,16.2,0.01,0.008,true\n"
    )
    assert (corrected.value.tolist(), corrected.error.tolist(), corrected.bands) == (
        [16.3],
        [0.007],
        ("g",),
    )
    transient = parse(header + "58258.1,1,1,18.9,0.05,,,,false\n58259.1,2,-1,21.4,0.05,,,,false\n")
    np.testing.assert_allclose(transient.value, [100, -10])


def test_aavso(parse):
    header = (
        "JD,Magnitude,Uncertainty,HQuncertainty,Band,Observer Code,Validation Flag,Cmag,"
        "HJD,Star Name,Measurement Method\n"
    )
    rows = (
        "2450000.5,<13.4,,,Vis.,AB,Z,,,OJ 287,STD\n2450001.5,14.1,,,Vis.,AB,Z,,,OJ287,STD\n"
        "2450002.5,14.2,0.01,,V,CD,V,12.1,2450002.503,OJ 287 CNC,STD\n"
        "2450003.5,11.0,0.01,,V,CD,T,12.1,,OJ 287,STD\n"
        "2450004.5,2.1,0.01,,V,CD,Z,12.1,,OJ 287,DIF\n"
    )
    lc = parse(header + rows)
    assert (lc.time.tolist(), lc.value.tolist()) == ([50002], [14.2])
    assert lc.dropped == dict.fromkeys(
        ["upper limit", "missing error", "quality flag", "differential magnitude"], 1
    )
    with pytest.raises(InputError, match="sources"):
        parse(header + rows + rows.replace("OJ 287", "SS CYG"))


def test_aavso_web_service(parse):
    lc = parse(
        "JD,mag,uncert,band,by,fainterThan\n2461182.5,12.6,0.1,V,AB,0\n2461183.5,13,0.1,V,AB,1"
    )
    assert (lc.value.tolist(), lc.dropped) == ([12.6], {"upper limit": 1})


def test_a_lightkurve_export_gives_the_processed_flux(parse):
    lc = parse("time,flux,flux_err,quality,pdcsap_flux,pdcsap_flux_err\n1400.5,1.01,0.01,0,9000,90")
    assert (lc.time[0], lc.value[0], lc.bands) == (58400, 1.01, ("TESS",))


def test_fermi(parse):
    lc = parse(
        '"Date(UTC)","Julian Date","MET","TS","Energy Flux [0.1-100 GeV](MeV cm-2 s-1)",'
        '"Energy Flux Error(MeV cm-2 s-1)","MINUIT Return Code"\n'
        '"Aug 08 2008","2454687","239889601","124","6.3e-5","1.4e-5","0"\n'
        '"Aug 15 2008","2454694","240494401","0.3","< 3.3e-4","-","0"\n'
        '"Aug 22 2008","2454701","241099201","156","7.4e-2","1.3e-9","102"\n'
    )
    assert (lc.time.tolist(), lc.value.tolist()) == ([54686.5], [6.3e-5])
    assert lc.dropped == {"upper limit": 1, "quality flag": 1}


@pytest.mark.parametrize(
    ("band", "flags", "zero", "part", "kept"),
    [
        ("Kepler", "SAP_QUALITY", 2454833, "QUARTER", [1, 3]),
        ("TESS", "QUALITY", 2457000, "SECTOR", [1, 4]),
    ],
)
def test_kepler_and_tess(tmp_path, band, flags, zero, part, kept):
    for number in (1, 2):
        columns = {
            "TIME": 100.0 * number + np.arange(4),
            "PDCSAP_FLUX": [1.0, np.nan, 3, 4],
            flags: [0, 0, 128, 65536],
        }
        columns |= {"PDCSAP_FLUX_ERR": 0.1, "SAP_FLUX": 9.0, "SAP_FLUX_ERR": 0.1}
        table = fits.BinTableHDU(pd.DataFrame(columns).to_records(index=False))
        table.header.update(BJDREFI=zero, BJDREFF=0.0, TIMEUNIT="d")
        primary = fits.PrimaryHDU(header=fits.Header({part: number, "OBJECT": "A star"}))
        fits.HDUList([primary, table]).writeto(tmp_path / f"{number}.fits")
    lc = read(sorted(tmp_path.iterdir()))
    assert (lc.bands, len(lc.series), lc.value.tolist()) == ((band,), 2, kept * 2)
    assert lc.time[0] == zero + 100 - 2400000.5


def test_rubin_flat_and_nested(tmp_path):
    def nest(flux):
        return {
            "midpointMjdTai": [60600.5, 60601.5, 60602.5],
            "band": list("gri"),
            "psfFlux": flux,
            "psfFluxErr": [5.0] * 3,
            "psfFlux_flag": [False, True, False],
        }

    objects = {"diaObjectId": [2**62 + 1, 2**62 + 2], "ra": [10.0, 11.0], "dec": [0.5, 0.5]}
    forced = [nest([100.0, 200.0, -3.0]), nest([7.0, 8.0, 9.0])]
    as_rows = [pd.DataFrame(lists).to_dict("records") for lists in forced]
    for cells in (forced, as_rows):
        table = pa.table(
            {**objects, "diaSource": [nest([1.0] * 3)] * 2, "diaObjectForcedSource": cells}
        )
        pq.write_table(table, tmp_path / "nested.parquet")
        for source in (tmp_path / "nested.parquet", table.to_pandas(), unnest(table)):
            lc = read(source, object=2**62 + 1)
            assert (lc.value.tolist(), lc.unit, lc.bands) == ([100, -3], "nJy", ("g", "i"))
            with pytest.raises(InputError, match="2 sources"):
                read(source)


@pytest.mark.parametrize("position_first", [False, True])
def test_stripe_82(parse, position_first):
    lines = []
    for night in (51081, 51819):
        triples = [
            f"{night + band / 1000} {-99.99 if band == 4 else 20 + band} 0.03" for band in range(5)
        ]
        lines.append(
            " ".join(["2.27 0.54", *triples] if position_first else [*triples, "2.27 0.54"])
        )
    lc = parse("\n".join(lines))
    assert (lc.bands, lc.select("r").value.tolist(), lc.dropped) == (
        tuple("ugri"),
        [22, 22],
        {"missing value": 2},
    )


def test_green_bank(parse):
    text = (
        "50410.4\t0.2\t1.362\t1.664\t0.15\t0.021\t0.083\t\n"
        "50411.4\t0.1\t2.340\t-1.000\t-10.00\t0.035\t0.050\t\n"
    )
    lc = parse(text)
    assert (lc.select("2.25 GHz").value.tolist(), lc.select("8.3 GHz").error.tolist()) == (
        [1.362, 2.34],
        [0.083],
    )
    assert (
        len(parse(text, columns=["time", "-", "flux:S", "flux:X", "-", "error:S", "error:X"])) == 3
    )
