"""What a column's name says, whatever its letter case, spacing and bracketed unit."""

import re
from functools import lru_cache

from multiband_gp.data.formats.cells import tidy

_BRACKETED = re.compile(r"\[([^\]]*)\]|\(([^)]*)\)|\{([^}]*)\}")
_TRAILING_UNIT = re.compile(
    r"(?<=\w)[ _/,]+(?:in )?([mnuμ]?jy|days?|hours|minutes|seconds|secs?|years)$"
    r"|(?:(?<=time)|(?<=^t))[ _/,]+(?:in )?((?-i:s|ks|h|hrs?|d))$",
    re.I,
)
# What brokers put before the names of an alert's fields; "g:mag" names a band instead.
_PREFIX = re.compile(r"^([a-z]:(?!(mag|flux)?_?(err(or)?)?$)|candidate\.)", re.I)
_SYNONYMS = re.compile(r"(?<=mag)nitudes?|(?<=flux)density|(?<=error)s|(?<=mag)s$", re.I)

_CLOCK = r"(tdb|tcb|utc|tt|obs|mid)*[\d.]*"
# Each tuple of patterns runs from the name we trust most to the one we trust least.
CORRECTED_TIME = (
    r"(time)?(bm?jd|mbjd)tdb[\d.]*",
    rf"(time|mid|obs)?(bm?jd|mbjd){_CLOCK}|btjd|bkjd|barycentricjuliand(ate|ay)",
    rf"(time|mid|obs)?(hm?jd|mhjd){_CLOCK}|heliocentricjuliand(ate|ay)",
)
OBSERVED_TIME = (
    r"mjd|modifiedjuliand(ate|ay)",
    r"(obs|mid|exp|time|t|ant)mjd|mjd(obs|mid|avg|utc|tai)|midpoint(mjd)?tai|expmidptmjd",
    r"jd|juliand(ate|ay)|(obs|mid)jd|jd(obs|mid|utc)",
    r"m?jd[\d.]+|rjd",
)
OTHER_TIME = (
    r"times?|obstime|timeobs",
    r"(obs|ut|utc|calendar)?date(time|obs|ut|utc)?|iso(t|date|time)?|timestamp",
    r"t|days?|utc?",
    r"epoch|(dec|decimal)?year|yr|unix(time)?|observ(ed|ation)(at|date|time)",
)
LOOSE_TIME = (
    r"(?!ref|radec|obj).*jd(?!.*(err|ref)).*",
    r"(time|t)mid|midtime|met|(time|t|days|seconds)(since|after|from).*|seconds|hours|minutes",
    r"(time|t)mins?",
)
TIME = (*CORRECTED_TIME, *OBSERVED_TIME, *OTHER_TIME, *LOOSE_TIME)
BIN_EDGES = (("start", "stop|end"), ("begin|beg", "end"), ("min", "max"), ("low?", "hi|high"))
BAND = (
    r"(pass)?bands?|bandpass|bandname",
    r"(phot)?filters?|filt|flt|filter(name|code|id|band)|fid|pb",
    r"(?!.*(width|mag|flux|err)).*(filter|band)",
)
FREQUENCY = r"(obs)?(freq(uency)?|nu)([mg]?hz)?|[mg]hz"
WAVELENGTH = r"wavelength|lambda|wave"
SURVEY = (r"survey(name)?", r"telescope|tel", r"observatory|facility", r"instrument|inst|dataset")
OBJECT = (
    r"(dia)?obj(ect)?(id|name)?|oid|masterid|(source|src|star|target|quasar|qso|agn)(id|name)",
    r"target|star|quasar|qso|agn|galaxy|designation|(tic|kic|epic)(id)?",
    r"(ztf|asassn|gaia|sdss|ps1|ogle|tns|iau|db|sn|lc|var|cat)(id|name)",
)
COUNTS = r"(count|net|src)?rate|counts|cts"
OBSERVER = r"observer(code|name|id)?|obscode|by"
MAGNITUDE_SYSTEM = r"(mag|zp|phot)sys(tem)?"
TIME_SYSTEM = r"timesys(tem)?"
MAYBE_OBJECT = (r"source|src", r"name", r"id|identifier")
RA = r"ra(j2000|deg|icrs|obj)?|objra"
DEC = r"(dec|decl|de)(j2000|deg|icrs|obj)?|objdec"
UNIT = (r"(flux|value)?units?",)
IS_LIMIT = r"(is|flux|mag)?(upp?e?r?lim(it)?|ul|lim(it)?|nondet(ection)?)(flag)?"
IS_DETECTION = r"(is)?detect(ed|ion)"

ERROR_WORD = r"uncertainty|uncert|error|sigma|stdev|err|unc|sig|std|rms"
BARE_ERROR = rf"(1|one|stat|phot)?({ERROR_WORD})(bar)?|e"
BARE_VALUE = {"m": "mag", "f": "flux", "s": "flux", "fnu": "flux", "flam": "flux", "y": None}
BARE_VALUE |= dict.fromkeys(("rate", "countrate", "counts", "intensity"), "flux")
BARE_VALUE |= dict.fromkeys(("value", "values", "val", "brightness", "signal"), None)


@lru_cache(maxsize=4096)
def squashed(name: str) -> str:
    """The name without its unit and punctuation; letter case stays, as it tells R from r."""
    text = _TRAILING_UNIT.sub("", _BRACKETED.sub("", _PREFIX.sub("", tidy(name))).strip())
    text = text.replace("σ", "sigma").replace("±", "err").replace("+/-", "err")
    return _SYNONYMS.sub("", re.sub(r"[^\w.]|_|(?<!\d)\.|\.(?!\d)", "", text))


def key(name: str) -> str:
    return squashed(name).lower()


def unit_in(name: str) -> str | None:
    """The unit in ``flux (mJy)`` or ``flux_mJy``."""
    text = tidy(name)
    if brackets := _BRACKETED.findall(text):
        return "".join(brackets[-1]).strip() or None
    return match[1] or match[2] if (match := _TRAILING_UNIT.search(text)) else None


def familiarity(names: list[str]) -> int:
    """How many of a time, a brightness and an error these names seem to include."""
    keys = [key(name) for name in names]
    patterns = (
        "|".join([*TIME, "(t|time)start"]),
        "|".join([r".{0,12}(mag|flux).{0,12}|w\dmpro", *BARE_VALUE]),
        rf".{{0,12}}({ERROR_WORD}).{{0,8}}|[ed].{{1,5}}",
    )
    return sum(any(re.fullmatch(pattern, name) for name in keys) for pattern in patterns)
