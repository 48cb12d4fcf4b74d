"""Show a Monte Carlo figure with only the digits that its error supports."""

import math

MISSING = "–"
ERROR_DIGITS = 2
# For a value with no error to go by.
PLAIN_DIGITS = 4
# An error this far below its value is only floating-point rounding.
ROUNDING_NOISE = 1e-12


def rounded(value: float, error: float = math.nan) -> tuple[str, str]:
    """Return the value and its error as text, both cut at the error's second significant digit.

    What is NaN gives "". Very large and very small figures share an exponent: "1.23e+08".
    """
    if math.isnan(value):
        return "", ""
    if not (math.isfinite(value) and math.isfinite(error)):
        return plain(value), ""
    if error <= ROUNDING_NOISE * abs(value):
        return plain(value), "0"
    last = _exponent(error, ERROR_DIGITS) - ERROR_DIGITS + 1
    first = _exponent(max(abs(value), error), ERROR_DIGITS)
    if -5 < first < 6:
        return _cut(value, last), _cut(error, last)
    value_text, error_text = (_cut(x / 10.0**first, last - first) for x in (value, error))
    return f"{value_text}e{first:+03d}", f"{error_text}e{first:+03d}"


def plus_minus(value: float, error: float = math.nan) -> str:
    """Return "1.234 ± 0.012"; the value alone if it has no error, and a dash if it is NaN."""
    value_text, error_text = rounded(value, error)
    return f"{value_text} ± {error_text}" if error_text else value_text or MISSING


def plain(value: float) -> str:
    """Return a number that has no error: a whole one in full, another to four digits."""
    if math.isnan(value):
        return ""
    if 10 ** (PLAIN_DIGITS - 1) <= abs(value) < 1e9:
        return f"{value:.0f}"
    return f"{value + 0.0:.{PLAIN_DIGITS}g}"


def _exponent(value: float, digits: int) -> int:
    """Return the power of ten of the leading digit, after rounding: 0.0996 counts as 0.10."""
    return int(f"{value:.{digits - 1}e}".partition("e")[2])


def _cut(value: float, last: int) -> str:
    return f"{round(float(value), -last):z.{max(0, -last)}f}"
