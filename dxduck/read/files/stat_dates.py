"""The dates and times that Stata, SPSS and SAS store as numbers, known by their display format."""

import re
from collections.abc import Callable
from datetime import date, datetime, timedelta

Reading = Callable[[float], object]  # raises OverflowError or ValueError if out of range

_EPOCH, _SPSS_EPOCH = datetime(1960, 1, 1), datetime(1582, 10, 14)
_SAS_DATES = (
    r"(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|DATE|MONYY|YYMON|JULIAN|WORDDAT[EX]"
    r"|WEEKDAT[EX]|(E|B|IS)8601DA|NLDATE(L|M|S|W|YM)?|EURDF(DD|DE|MY|WDX|WKX)"
)
_SAS_MOMENTS = r"DATETIME|DATEAMPM|MDYAMPM|(E|B|IS)8601D[NTZ]|DT(DATE|MONYY|WKDATX)|NLDATM|EURDFDT"
_SAS_TIMES = r"TIME|HHMM|TOD|TIMEAMPM|(E|B|IS)8601TM"


def _moment(epoch: datetime, unit: str) -> Callable[[float], datetime]:
    return lambda number: epoch + timedelta(**{unit: number})


def _day(epoch: datetime, unit: str) -> Reading:
    return lambda number: _moment(epoch, unit)(number).date()


def _time(epoch: datetime, unit: str) -> Reading:
    return lambda number: _moment(epoch, unit)(number).time()


def _period(per_year: int) -> Reading:
    """Give a month, quarter or half as its first day."""

    def first_day(number: float) -> date:
        years, part = divmod(int(number), per_year)
        return date(_EPOCH.year + years, 1 + part * 12 // per_year, 1)

    return first_day


def _stata_week(number: float) -> date:
    years, week = divmod(int(number), 52)
    return date(_EPOCH.year + years, 1, 1) + timedelta(weeks=week)


_READINGS: dict[str, dict[str, Reading]] = {
    "stata": {
        r"%-?t[cC](HH|hh|Hh)[^YyNnDdj]*": _time(_EPOCH, "milliseconds"),
        r"%-?t[cC].*": _moment(_EPOCH, "milliseconds"),
        r"%-?t?d.*": _day(_EPOCH, "days"),
        r"%-?tw.*": _stata_week,
        r"%-?tm.*": _period(12),
        r"%-?tq.*": _period(4),
        r"%-?th.*": _period(2),
    },
    "spss": {
        r"([AEJS]?DATE|MOYR|QYR|WKYR)[\d.]*": _day(_SPSS_EPOCH, "seconds"),
        r"(DATETIME|YMDHMS)[\d.]*": _moment(_SPSS_EPOCH, "seconds"),
        r"[DM]?TIME[\d.]*": _time(_SPSS_EPOCH, "seconds"),
    },
    "sas": {
        rf"({_SAS_DATES})[\d.]*": _day(_EPOCH, "days"),
        rf"({_SAS_MOMENTS})[\d.]*": _moment(_EPOCH, "seconds"),
        rf"({_SAS_TIMES})[\d.]*": _time(_EPOCH, "seconds"),
    },
}


def date_reading(program: str, display: str) -> Reading | None:
    display = display if program == "stata" else display.upper()
    readings = _READINGS[program]
    return next((readings[form] for form in readings if re.fullmatch(form, display)), None)
