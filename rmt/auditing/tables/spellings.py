"""How people write missing values, numbers and dates."""

import re
import string
import unicodedata

# In lower case. The second set could be a category, so it means missing only among numbers.
MISSING = frozenset({"", "na", "n/a", "n.a.", "nan", "null", "#n/a", "#na", "<na>", "nat", r"\n"})
MISSING_NUMBER = MISSING | {
    *("none", "nil", "missing", ".", "..", "-", "--", "–", "—", "?", "-nan"),
    *("#div/0!", "#value!", "#ref!", "#num!", "#null!", "#name?"),
    # Stata's and SAS's special missing values.
    *(f".{letter}" for letter in string.ascii_lowercase + "_"),
}
NO_ANSWER = re.compile(
    r"refus|do(n.?t| not) know|missing|unknown|no (answer|response)|inapplicable"
    r"|not (applicable|asked|ascertained|stated|in universe)|^(dk|na|n/a|niu|iap)$",
    re.I,
)
BARE_ANSWER = re.compile(r"[-+.\d]+|yes|no|true|false|.", re.I)

CURRENCY = "[$€£¥]"
SUMMARY_LABEL = r"(?i)^((grand )?totals?|sum|summe|gesamt|mean|average):?$"

PLAIN_NUMBER = re.compile(r"[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity)", re.I)
NUMBER_IN_ANY_STYLE = re.compile(r"[-+−(<>~$€£¥ ]*[.,]?\d[\d.,'’ ]*(e[+-]?\d+)?[-+)%$€£¥ ]*", re.I)
NUMBER_WITH_UNIT = re.compile(r"[-+]?\d[\d.,]* ?[^\d\s]{1,8}|[A-Z]{3} [-+]?\d[\d.,]*")

_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
DATE = re.compile(
    rf"(\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d\d(\d\d)?"
    rf"|\d\d?[- ]?{_MONTH}[- ,]*\d{{2,4}}|{_MONTH}\.? \d\d?,? \d{{4}})([ T,]+\d\d?:\d\d.*)?",
    re.I,
)


def tidy(text: str) -> str:
    """One form for texts that look the same: é as one character, and no invisible ones."""
    if text.isascii():
        return text.strip()
    return unicodedata.normalize("NFC", re.sub("[\u00ad\u200b\u2060\ufeff]", "", text)).strip()


def key(text: str) -> str:
    """What two spellings of one level share."""
    return " ".join(unicodedata.normalize("NFKC", tidy(text)).split()).casefold()


def number_with(mark: str, group: str) -> str:
    """The pattern of a number with this decimal mark, and with thousands or lakhs in groups."""
    grouped = rf"[1-9]\d{{0,2}}(([{group} '’]\d{{3}})+|([{group}]\d\d)+[{group}]\d{{3}})"
    return rf"[+-]?((\d*|{grouped})([{mark}]\d*)?(e[+-]?\d+)?|inf|infinity)"


def may_be_data(label: str) -> bool:
    """Whether a column's name could as well be a value, or a missing one."""
    is_missing = label.startswith("Unnamed: ") or label.casefold() in MISSING_NUMBER
    return is_missing or bool(PLAIN_NUMBER.fullmatch(label) or NUMBER_IN_ANY_STYLE.fullmatch(label))
