"""Words whose meaning reaches over other clauses: speakers, denials, doubts and conditions.

The role labeller is sometimes wrong about how far such a word reaches, and a claim must be true
to its post even then. So a sentence is never cut where one of these could reach across the cut.
"""

import regex


def _any_of(words: str) -> regex.Pattern[str]:
    return regex.compile(rf"(?i)\b(?:{'|'.join(words.split())})\b")


_REPORTS = """
    say(?:s|ing)? said tells? telling told claim(?:s|ed|ing)? den(?:y|ies|ied|ying|ial)
    alleg\\w+ report(?:s|ed|edly|ing)? insist\\w* argu(?:e|es|ed|ing) suggest\\w* warn\\w* admit\\w*
    announc\\w+ state[ds] writes? wrote tweet(?:s|ed) accus\\w+ assert\\w* testif\\w+ confirm\\w*
    predict\\w* estimat\\w+ promis\\w+ vow(?:s|ed) declar\\w+ reveal\\w* explain\\w* add(?:s|ed)
    shows? showed finds? found prove[sdn]? refut\\w+ disput\\w+ debunk\\w* dismiss\\w* reject\\w*
    pretend\\w* joke[ds] ask(?:s|ed)? heard? rumou?r\\w* fears? feared expect\\w* doubt\\w*
"""
_STANCES = "thinks? thought believ\\w+ knows? knew feels? felt hop(?:e|es|ed|ing) guess\\w* sure"
_CONDITIONS = """
    if unless whether provided providing assum\\w+ suppos\\w+ imagin\\w+ wish\\w* dreamt? dreamed
    until once when whenever either as\\slong\\sas in\\scase otherwise or\\selse would could might
"""
_DOUBTS = """
    false(?:ly)? untrue true fake hoax myths? lies? lied lying wrong(?:ly)? nonsense maybe perhaps
    apparently possibl[ey] probabl[ey] likely unlikely seems? evidence proof according per
    not\\slike no\\sway the\\scase
"""

REPORT = _any_of(_REPORTS)
_STANCE = _any_of(_STANCES)
_HEDGE = _any_of(_CONDITIONS + _DOUBTS)
_OWN_STANCE = regex.compile(
    rf"(?i)\bI(?:['\u2019]m| am)? (?:[\w'\u2019]+ ){{0,2}}?{_STANCE.pattern.removeprefix('(?i)')}"
)
_OPENER = regex.compile(
    r"(?i)[\"\u201c\u2018]|:\s|(?<!\w)'\w|\b(?:because|since|while|though|although|so that)\b"
)
_CLOSER = regex.compile(r"[?\"\u201d]|:\s")
NEGATION = _any_of(
    "no not never none nobody nothing neither nor few hardly only cannot \\w+n['\u2019]t"
)


def reaches_forward(text: str, *, contrast: bool) -> bool:
    """Whether `text` may govern a clause after it. "I think so, but" governs nothing."""
    if contrast:
        text = _OWN_STANCE.sub("", text)
    unclosed = text.count("(") > text.count(")")
    return unclosed or any(found.search(text) for found in (REPORT, _STANCE, _HEDGE, _OPENER))


def reaches_back(text: str) -> bool:
    """Whether `text` may govern a clause before it, reporting verbs aside."""
    return bool(_HEDGE.search(text) or _CLOSER.search(text))
