"""The band and the survey that files give in their names."""

import re
from collections import Counter
from pathlib import Path

from multiband_gp.data.filters import is_filter, split_survey

_ENDINGS = re.compile(r"(\.[a-z][a-z0-9]{1,6})?(\.(gz|bz2|xz))?$", re.I)
_WORD = re.compile(r"\d+(?:[.p]\d+)?[ _]?[MG]Hz|[^\W_]+", re.I)
_SAID_OUTRIGHT = re.compile(
    r"(?:^|[\W_])(?:([a-zA-Z]|Ks)[ _-]?(?i:band|mag|filter)"
    r"|(?i:band|filter)[ _=-]?([a-zA-Z]|Ks))(?![^\W_])"
)
_LINES = {
    "continuum": r"(?:(?<![a-zA-Z])c|C)ont(?:i|inuum)?(?![a-z])",
    "Halpha": r"(?i)h_?alpha",
    "Hbeta": r"(?i)h_?beta",
    "Hgamma": r"(?i)h_?gamma",
}
# Alone, these are more often a part, a version or an abbreviation than a filter.
_DOUBTFUL = re.compile(r"[bcow]|[ST][A-Z]|C[VR]|[ugri]p|zs|M2|Kepler|TESS|\d+[a-zA-Z]{0,2}")
CONSTELLATIONS = re.compile(
    "And|Ant|Aps|Aqr|Aql|Ara|Ari|Aur|Boo|Cae|Cam|Cnc|CVn|CMa|CMi|Cap|Car|Cas|Cen|Cep|Cet|Cha|Cir|Col|Com|"
    "CrA|CrB|Crv|Crt|Cru|Cyg|Del|Dor|Dra|Equ|Eri|For|Gem|Gru|Her|Hor|Hya|Hyi|Ind|Lac|Leo|LMi|Lep|Lib|Lup|"
    "Lyn|Lyr|Men|Mic|Mon|Mus|Nor|Oct|Oph|Ori|Pav|Peg|Per|Phe|Pic|Psc|PsA|Pup|Pyx|Ret|Sge|Sgr|Sco|Scl|Sct|"
    "Ser|Sex|Tau|Tel|Tri|TrA|Tuc|UMa|UMi|Vel|Vir|Vol|Vul",
    re.I,
)
# A letter that starts a source's name, as in "V 404 Cyg" or "H 1743-322".
_DESIGNATION = re.compile(rf"^[A-Z][ _-]?\d+([ _-](?i:{CONSTELLATIONS.pattern})|[-+]\d+)")
_ENERGIES = re.compile(
    r"(?<![\d.])(?=(\d+(?:[.p]\d+)?)(?:-|_|to)(\d+(?:[.p]\d+)?)[ _]?([kKMG]e[Vv])?)"
)


def stem(path: Path) -> str:
    return _ENDINGS.sub("", path.name) or path.name


def bands_named(names: list[str]) -> list[str | None]:
    """The band in each of these files' names, or None."""
    words = [_WORD.findall(name) for name in names]
    shared = set(words[0]).intersection(*words[1:]) if len(set(names)) > 1 else set()
    bands = [_band(name, mine, shared) for name, mine in zip(names, words, strict=True)]
    # Where others have their filter, a doubtful word is a band too: NGC5548_g, NGC5548_1367.
    own = [next((word for word in mine if word not in shared), "") for mine in words]
    numbers = len(set(own)) > 1 and all(
        re.fullmatch(r"(?!19|20)[1-9]\d{3}A?", word) for word in own
    )
    if numbers or any(band and band == word for band, word in zip(bands, own, strict=True)):
        doubtful = r"[a-zA-Z]|[HS]X|M2|\d{4}A?"
        return [
            b or (w if re.fullmatch(doubtful, w) else None) for b, w in zip(bands, own, strict=True)
        ]
    return bands


def energy_band(name: str, in_header: str = "") -> str:
    """The range in "src_2-10keV"; or in "pn_2.0-10.0" if the header says "above 2 keV"."""
    for *ends, unit in _ENERGIES.findall(name):
        low, high = (float(end.lower().replace("p", ".")) for end in ends)
        if low < high and (unit or in_header == f"above {low:g} keV"):
            return f"{low:g}-{high:g} {unit[:1].replace('K', 'k') or 'k'}eV"
    return in_header


def _band(name: str, words: list[str], shared: set[str]) -> str | None:
    if said := _SAID_OUTRIGHT.search(name):
        return said[1] or said[2]
    if energies := energy_band(name):
        return energies
    words = words[1:] if _DESIGNATION.match(name) else words
    found = [line for line, pattern in _LINES.items() if re.search(pattern, name)]
    for word, following in zip(words, [*words[1:], ""], strict=False):
        band = split_survey(re.sub(r"^(z[gri])\d$", r"\1", word))[0]
        if radio := re.fullmatch(r"([\d.p]+)[ _]?([MG])Hz", word, re.I):
            found.append(f"{float(radio[1].lower().replace('p', '.')):g} {radio[2].upper()}Hz")
        elif (band in ("c", "o") and "atlas" in name.lower()) or (
            is_filter(band)
            and not _DOUBTFUL.fullmatch(band)
            and not CONSTELLATIONS.fullmatch(following)
        ):
            found.append(band)
    return next(
        (band for band in reversed(found) if band not in shared), found[-1] if found else None
    )


def surveys_named(paths: list[Path | None], bands: list[str | None]) -> list[str]:
    """A label for each file, from what its name does not share with the others.

    Files of one band get different labels, since each may have its own zero point.
    """
    words = [re.split(r"[_\s]+", stem(path)) if path else [] for path in paths]
    shared = set(words[0]).intersection(*words[1:])
    labels = [
        "_".join(
            w
            for w in mine
            if w not in shared
            and not (band and re.fullmatch(f"{re.escape(band)}(band)?", w))
            and not (band and band.endswith("eV") and _ENERGIES.match(w))
        )
        for mine, band in zip(words, bands, strict=True)
    ]
    folders = [path.resolve().parent.name if path else "" for path in paths]
    for others in (folders, [f"table {place}" for place in range(1, len(paths) + 1)]):
        counts = Counter(zip(bands, labels, strict=True))
        labels = [
            f"{label} {other}".strip() if counts[band, label] > 1 else label
            for band, label, other in zip(bands, labels, others, strict=True)
        ]
    return labels
