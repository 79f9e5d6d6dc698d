"""What a long table of cases can be filtered by."""

from reports.results.params import Params
from reports.wording.table import Table
from reports.wording.text import printable

_FEWEST_ROWS = 2


def facets_of(case: Params) -> dict[str, list[str]]:
    """A job counts under each of its features, and under the name of its preset."""
    features = dict.fromkeys([*case.feature_names().split("+"), *case.features.split("+")])
    values = {"kernel": [case.kernel], "scenario": [case.scenario], "feature": list(filter(None, features))}
    return {name: list(map(printable, own)) for name, own in values.items()}


def row_attributes(case: Params) -> dict[str, str]:
    attributes = {f"data-{name}": "\n".join(values) for name, values in facets_of(case).items()}
    return attributes | {"data-vertices": str(case.vertices)}


def choices(table: Table) -> dict[str, list[str]]:
    """Nothing for a table whose rows are not cases."""
    found: dict[str, set[str]] = {}
    for row in table.rows if len(table.rows) >= _FEWEST_ROWS else ():
        for name, values in facets_of(row.case).items() if row.case else ():
            found.setdefault(name, set()).update(values)
    return {name: sorted(values) for name, values in found.items()}
