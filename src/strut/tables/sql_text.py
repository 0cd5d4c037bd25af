"""Write values into SQL, so that they stay values."""

from collections.abc import Sequence

from strut.tables import table


def literal(value: str | float) -> str:
    if isinstance(value, str):
        return table.literal(value)
    return str(int(value)) if abs(value) < 2**53 and value == int(value) else repr(value)


def one_of(expression: str, values: Sequence[str | float]) -> str:
    listing = ", ".join(map(literal, values))
    return f"{expression} = {listing}" if len(values) == 1 else f"{expression} IN ({listing})"


def any_of(conditions: Sequence[str]) -> str:
    return conditions[0] if len(conditions) == 1 else f"({' OR '.join(conditions) or 'FALSE'})"
