"""Writes cl/math/coefficients.h: the polynomials and split constants of the math built-ins.

Run it with no arguments; it needs mpmath. Each polynomial has the fewest terms that keep its weighted error within its
budget, which is counted in units of the type's rounding error. The fit is a least-squares one, reweighted until it is
nearly minimax. Its coefficients are rounded one at a time, and the rest are fitted again to make up for each.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import mpmath
from mpmath import mp, mpf

mp.prec = 400
POINTS = 160
REWEIGHTINGS = 12
# A longer polynomial is evaluated as two chains, which run side by side.
LONGEST_CHAIN = 8

Function = Callable[[mpf], mpf]


@dataclass(frozen=True)
class Precision:
    name: str
    bits: int
    suffix: str

    def pick(self, for_float: float, for_double: float) -> mpf:
        return mpf(for_float if self.name == "float" else for_double)

    def literal(self, value: mpf) -> str:
        digits, exponent = float(value).hex().split("p")
        return f"{digits.rstrip('0').rstrip('.')}p{exponent}{self.suffix}"


@dataclass(frozen=True)
class Fit:
    """`target` on an interval, where an error at x matters `weight(x)` times as much."""

    name: str
    meaning: str
    low: mpf
    high: mpf
    target: Function
    weight: Function
    budget: float


def rounded(value: mpf, bits: int) -> mpf:
    with mp.workprec(bits):
        return +value


def exponential(name: str, base: mpf, reach: mpf, budget: float) -> Fit:
    return Fit(name, "(b^x - 1) / x", -reach, reach, lambda x: (base**x - 1) / x, lambda x: x / base**x, budget)


def odd(name: str, function: Function, reach: mpf, budget: float) -> Fit:
    """For f(r) = r + r^3 P(r^2)."""

    def target(x: mpf) -> mpf:
        return (function(mpmath.sqrt(x)) / mpmath.sqrt(x) - 1) / x

    return Fit(
        name, "(f(r) / r - 1) / x at x = r^2", mpf(0), reach**2, target, lambda x: x / (1 + x * target(x)), budget
    )


def even(name: str, function: Function, reach: mpf, budget: float) -> Fit:
    """For f(r) = 1 + r^2 P(r^2)."""

    def target(x: mpf) -> mpf:
        return (function(mpmath.sqrt(x)) - 1) / x

    return Fit(name, "(f(r) - 1) / x at x = r^2", mpf(0), reach**2, target, lambda x: x / (1 + x * target(x)), budget)


def elementary_fits(precision: Precision) -> list[Fit]:
    slack = mpf("1.002")
    half_ln2 = mpmath.ln2 / 2 * slack
    log_reach = mpf(1) / 5

    def expm1_target(x: mpf) -> mpf:
        return (mpmath.expm1(x) - x) / x**2

    def log_target(x: mpf) -> mpf:
        return 2 * (mpmath.atanh(mpmath.sqrt(x)) / mpmath.sqrt(x) - 1) / x

    def high_sine(r: mpf) -> mpf:
        """Half a unit high at a quarter turn, so that the clamp there gives exactly 1."""
        return mpmath.sin(r) + mpmath.ldexp((2 * r / mpmath.pi) ** 3, -precision.bits - 1)

    log_meaning = "(log((1 + s) / (1 - s)) / s - 2) / x at x = s^2"
    return [
        exponential("exp", mpmath.e, half_ln2, 1.6),
        exponential("exp2", mpf(2), mpf("0.5"), 1.6),
        exponential("exp10", mpf(10), mpmath.log10(2) / 2 * slack, 1.0),
        Fit("expm1", "(e^x - 1 - x) / x^2", -half_ln2, half_ln2, expm1_target, lambda x: x, 0.3),
        odd("sinh", mpmath.sinh, half_ln2, 0.5),
        even("cosh", mpmath.cosh, half_ln2, 0.3),
        Fit("log", log_meaning, mpf(0), log_reach**2, log_target, lambda x: x / 2, 0.2),
        Fit(
            "precise_log2",
            log_meaning + ", over log 2",
            mpf(0),
            log_reach**2,
            lambda x: log_target(x) / mpmath.ln2,
            lambda x: x / 3,
            float(precision.pick(0.01, 0.002)),
        ),
        Fit(
            "cbrt",
            "The cube root, to a third of the bits",
            mpf("0.75"),
            mpf("1.5"),
            mpmath.cbrt,
            lambda x: 1 / mpmath.cbrt(x),
            2.0 ** (precision.bits * 2 / 3 - 0.5),
        ),
        odd("wide_sin", high_sine, mpmath.pi / 2 * mpf("1.06"), 0.5),
        odd("sin", mpmath.sin, mpmath.pi / 4 * mpf("1.06"), 0.3),
        even("cos", mpmath.cos, mpmath.pi / 4 * mpf("1.06"), 1.2),
        odd("asin", mpmath.asin, mpf("0.5"), 0.3),
        odd("atan", mpmath.atan, mpmath.sqrt(2) - 1, 1.0),
        Fit(
            "sinpi",
            "(sin(pi r) / r - 2) / x at x = r^2 - 1/4",
            mpf("-0.25"),
            mpf(0),
            lambda x: (mpmath.pi * mpmath.sincpi(mpmath.sqrt(x + 0.25)) - 2) / x,
            lambda x: x / 3,
            0.8,
        ),
    ]


def special_fits(precision: Precision) -> list[Fit]:
    pivot, erfc_limit, erf_limit = precision.pick(2, 4), precision.pick(10.5, 27.5), precision.pick(4, 6)

    def scaled_erfc(w: mpf) -> mpf:
        a = pivot * w / (1 - w)
        return mpmath.erfc(a) * mpmath.exp(a**2) * (a + pivot)

    def erf_weight(a: mpf) -> mpf:
        return a * (mpmath.erfc(a) + mpf(2) ** -precision.bits * 16) / mpmath.erf(a)

    def stirling(w: mpf) -> mpf:
        return (
            mpmath.expm1(mpmath.loggamma(1 / w) + 1 / w + (1 / w - 0.5) * mpmath.log(w) - mpmath.log(2 * mpmath.pi) / 2)
            / w
        )

    return [
        Fit(
            "erfc",
            "(erfc(a) e^(a^2) (a + k) - k) / w at w = a / (a + k) = x + 1/2, where k is ERFC_PIVOT",
            mpf("-0.5"),
            erfc_limit / (erfc_limit + pivot) - 0.5,
            lambda x: (scaled_erfc(x + 0.5) - pivot) / (x + 0.5),
            lambda x: (x + 0.5) / scaled_erfc(x + 0.5),
            3.0,
        ),
        Fit("erf", "-log(erfc(x)) / x", mpf(0), erf_limit, lambda a: -mpmath.log(mpmath.erfc(a)) / a, erf_weight, 6.0),
        Fit(
            "gamma",
            "(1 / gamma(1 + x) - 1) / (x (x - 1))",
            mpf(0),
            mpf(1),
            lambda x: (mpmath.rgamma(1 + x) - 1) / (x * (x - 1)),
            lambda _: mpf("0.25"),
            1.0,
        ),
        Fit(
            "stirling", "(gamma(1 / x) over Stirling's formula - 1) / x", mpf(0), mpf(1) / 3, stirling, lambda w: w, 0.5
        ),
    ]


def least_squares(xs: list[mpf], ys: list[mpf], weights: list[mpf], powers: range) -> list[mpf]:
    moments = [mpmath.fdot(weights, [x**k for x in xs]) for k in range(2 * powers.stop)]
    right = [mpmath.fdot(weights, [y * x**k for x, y in zip(xs, ys, strict=True)]) for k in powers]
    return list(mpmath.lu_solve([[moments[j + k] for k in powers] for j in powers], right))


def solve(fit: Fit, precision: Precision) -> tuple[list[mpf], mpf]:
    """The coefficients, lowest first, and their error."""
    nodes = [mpmath.cospi((index + mpf("0.5")) / POINTS) for index in range(POINTS)]
    xs = [(fit.low + fit.high + node * (fit.high - fit.low)) / 2 for node in nodes]
    ys = [fit.target(x) for x in xs]
    scales = [abs(fit.weight(x)) * 2**precision.bits for x in xs]

    def errors(coefficients: list[mpf]) -> list[mpf]:
        return [
            abs(mpmath.polyval(coefficients[::-1], x) - y) * scale for x, y, scale in zip(xs, ys, scales, strict=True)
        ]

    for terms in range(1, 40):
        weights = [scale**2 for scale in scales]
        if max(errors(least_squares(xs, ys, weights, range(terms)))) > 4 * fit.budget:
            continue
        for _ in range(REWEIGHTINGS):
            found = errors(least_squares(xs, ys, weights, range(terms)))
            weights = [weight * error for weight, error in zip(weights, found, strict=True)]
        coefficients: list[mpf] = []
        rest = ys
        for power in range(terms):
            coefficients.append(rounded(least_squares(xs, rest, weights, range(power, terms))[0], precision.bits))
            rest = [y - coefficients[-1] * x**power for x, y in zip(xs, rest, strict=True)]
        if (error := max(errors(coefficients))) <= fit.budget:
            return coefficients, error
    raise ValueError(f"no polynomial fits {fit.name} in {precision.name}")


def horner(name: str, variable: str, literals: list[str]) -> list[str]:
    return [f"T {name} = {literals[-1]};", *(f"{name} = fma({name}, {variable}, {term});" for term in literals[-2::-1])]


def polynomial(fit: Fit, precision: Precision) -> str:
    coefficients, error = solve(fit, precision)
    literals = [precision.literal(coefficient) for coefficient in coefficients]
    if len(literals) <= LONGEST_CHAIN:
        lines = horner("p", "x", literals)
    else:
        # The two lowest terms weigh most in the rounding error, so they stay in one chain.
        lines = [
            "T square = x * x;",
            *horner("even", "square", literals[2::2]),
            *horner("odd", "square", literals[3::2]),
        ]
        lines += horner("p", "x", [*literals[:2], "fma(odd, x, even)"])
    body = "".join(f"    {line}\n" for line in [*lines, "return p;"])
    note = f"{fit.meaning}, from {float(fit.low):.4g} to {float(fit.high):.4g}. Error {float(error):.2g}."
    return f"// {note}\nstatic T {fit.name}_polynomial(T x) {{\n{body}}}\n"


def constants(precision: Precision) -> str:
    """NAME_1, NAME_2 and so on add up to each constant, in parts of these many bits."""
    bits = precision.bits
    splits = {
        "LN2": (mpmath.ln2, [bits, bits]),
        "SHORT_LN2": (mpmath.ln2, [bits - 12, bits]),
        "LOG2E": (1 / mpmath.ln2, [bits, bits]),
        "LOG10E": (1 / mpmath.ln10, [bits, bits]),
        "LOG10_2": (mpmath.log10(2), [bits, bits]),
        "LOG2_10": (1 / mpmath.log10(2), [bits]),
        "PI": (mpmath.pi, [bits, bits, bits]),
        "SQRT_2PI": (mpmath.sqrt(2 * mpmath.pi), [bits]),
        "LOG_SQRT_2PI": (mpmath.log(2 * mpmath.pi) / 2, [bits]),
        "CBRT2": (mpmath.cbrt(2), [bits]),
        "CBRT_HALF": (mpmath.cbrt(0.5), [bits]),
    }
    lines = []
    for name, (value, widths) in splits.items():
        for number, width in enumerate(widths, 1):
            part = rounded(value, width)
            value -= part
            lines.append(f"#define {name}{f'_{number}' if len(widths) > 1 else ''} ({precision.literal(part)})\n")
    return "".join(lines) + f"#define ERFC_PIVOT {precision.pick(2, 4)}{precision.suffix}\n"


def two_over_pi() -> str:
    count = 20
    with mp.workprec(64 * count + 64):
        bits = int(mpmath.ldexp(2 / mpmath.pi, 64 * (count - 1)))
    words = [f"0x{bits >> 64 * index & 2**64 - 1:016x}," for index in reversed(range(count))]
    rows = "".join(f"    {' '.join(words[start : start + 5])}\n" for start in range(0, count, 5))
    return f"// The bits of 2 / pi, from 64 before the point.\nstatic constant ulong two_over_pi[] = {{\n{rows}}};\n"


def section(precision: Precision) -> str:
    fits = elementary_fits(precision) + special_fits(precision)
    if precision.name == "double":
        meaning = "1 / sqrt(x), to a third of the bits"
        fits.append(Fit("rsqrt", meaning, mpf("0.93"), mpf("1.07"), lambda x: 1 / mpmath.sqrt(x), mpmath.sqrt, 2.0**34))
    return "\n".join([constants(precision), *(polynomial(fit, precision) for fit in fits)])


def main() -> None:
    single, double = section(Precision("float", 24, "f")), section(Precision("double", 53, ""))
    header = "// Written by coefficients.py, which explains the errors. Do not edit.\n"
    text = f"{header}\n#if PRECISION == 24\n\n{single}\n#else\n\n{double}\n{two_over_pi()}\n#endif\n"
    (Path(__file__).parent / "cl/math/coefficients.h").write_text(text)


if __name__ == "__main__":
    main()
