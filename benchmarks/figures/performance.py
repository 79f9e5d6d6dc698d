"""Print the tables of docs/performance.md.

    python -m benchmarks.figures.performance CesiumMan.glb Knight.glb

It needs a C and a C++ compiler, which CC and CXX may name. The table `ogre` needs pkg-config and Ogre 1.12.
"""

import argparse
import re
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.figures.tables import FOR_EACH_ISA, TABLES, Bench, cells
from harness.worker import Worker, WorkerFailed
from skin_kernels.cpu import isa

_MANUAL = Path(__file__).parents[2] / "docs/performance.md"
_PATIENCE = 1800  # Seconds for one column.


def measured(table: str, bench: Bench, isas: list[str]) -> str:
    """A table in Markdown. Each column takes a new process, since a process compiles for one instruction set."""
    columns = []
    for name in isas:
        with Worker(isa.environment_for(name)) as worker:
            columns.append(worker.call(_PATIENCE, cells, table, bench))
    lines = [[str(TABLES[table].__doc__), *isas], ["---"] * (1 + len(isas))]
    lines += [[work, *(column[work] for column in columns)] for work in columns[0]]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def write_into_manual(table: str, markdown: str) -> None:
    old = rf"^\| {re.escape(str(TABLES[table].__doc__))} \|.*\n(\|.*\n)+"
    text = re.sub(old, lambda _: markdown, _MANUAL.read_text("utf-8"), flags=re.MULTILINE)
    _MANUAL.write_text(text, "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("models", nargs="+", type=Path, metavar="MODEL", help="a GLB file")
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=list(TABLES), help="all by default")
    parser.add_argument("--isa", nargs="+", choices=isa.supported(), default=isa.supported())
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--write", action="store_true", help="also put the tables into the manual")
    mode.add_argument(
        "--smoke", action="store_true", help="tiny sizes and one round: the figures mean nothing"
    )
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder:
        rounds, shrink = (1, 500) if arguments.smoke else (41, 1)
        bench = Bench([model.resolve() for model in arguments.models], Path(folder), rounds, shrink)
        for table in arguments.tables:
            is_for_each = TABLES[table] in FOR_EACH_ISA and not arguments.smoke
            try:
                markdown = measured(table, bench, arguments.isa if is_for_each else arguments.isa[-1:])
            except WorkerFailed as error:
                parser.exit(1, f"{table}: {error}\n")
            print(markdown, flush=True)
            if arguments.write:
                write_into_manual(table, markdown)


if __name__ == "__main__":
    main()
