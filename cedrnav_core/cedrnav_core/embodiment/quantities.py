"""Numbers with plausible bounds, so that a wrong unit or sign is caught on reading."""

from pydantic import AfterValidator

MILLIMETRES = "lengths are in metres, so write 350 mm as 0.35"
DEGREES = "angles are in radians, so write 90 degrees as 1.57"


def between(low: float, high: float, unit: str, if_large: str = "") -> AfterValidator:
    def check(value: float) -> float:
        if low <= value <= high:
            return value
        problem = f"is {value:g}; it must be between {low:g} and {high:g} {unit}".rstrip()
        if abs(value) > high and if_large:
            raise ValueError(f"{problem}; {if_large}")
        raise ValueError(
            f"{problem}; give its size, without a sign" if value < 0 <= low else problem
        )

    return AfterValidator(check)
