"""What a long table of cases can be filtered by."""

from reports.wording.table import Row, Table
from reports.wording.text import printable

_FEWEST_ROWS = 2


def facets_of(row: Row) -> dict[str, list[str]]:
    """The values under which a case's row is found. A job counts under each feature, and under its preset."""
    if (case := row.case) is None:
        return {}
    features = dict.fromkeys([*case.feature_names().split("+"), *case.features.split("+")])
    values = {
        "kernel": [case.kernel],
        "way": [row.way],
        "scenario": [case.scenario],
        "feature": list(filter(None, features)),
        "status": [status.replace("_", " ") for status in row.statuses],
    }
    return {name: list(map(printable, own)) for name, own in values.items()}


def row_attributes(row: Row) -> dict[str, str]:
    attributes = {f"data-{name}": "\n".join(values) for name, values in facets_of(row).items()}
    return attributes | {"data-vertices": str(row.case.vertices if row.case else "")}


def choices(table: Table) -> dict[str, list[str]]:
    """Each filter's values, or nothing for a table whose rows are not cases."""
    found: dict[str, set[str]] = {}
    for row in table.rows if len(table.rows) >= _FEWEST_ROWS else ():
        for name, values in facets_of(row).items():
            found.setdefault(name, set()).update(values)
    return {name: sorted(values) for name, values in found.items()}
