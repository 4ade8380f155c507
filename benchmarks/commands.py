"""CPU time and peak memory of every command and API call, on a small input and a ten times larger one.

    python benchmarks/commands.py [--row TEXT]... [--results FILE]

Figures are multiples of a baseline that is measured before each row: a Python process that imports numpy,
numba and onnxruntime and ends. Linux only.
"""

import json
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from statistics import median

import click
from command_processes import ENVIRONMENT, PROCESS_ROWS, Fleets, run_process

CALLS = [sys.executable, str(Path(__file__).with_name("command_calls.py"))]
HEADER = (
    "| Row | Small input | Start-up | Time, small | Time, large | Growth | Memory, small | Memory, large |"
)


def measure(row: str, fleets: Fleets) -> dict:
    """`small` and `large` are each (CPU seconds, peak megabytes)."""
    baseline = min(run_process("-c", "import numpy, numba, onnxruntime") for _ in range(2))
    if row in PROCESS_ROWS:
        small, large = (PROCESS_ROWS[row](fleets, scale) for scale in (1, 10))
        figures = {"start": None, "small": small, "large": large}
    else:
        figures = json.loads(
            subprocess.check_output([*CALLS, row], env=ENVIRONMENT, timeout=1800).splitlines()[-1]
        )
    return {"row": row, "baseline": baseline, **figures}


def format_row(result: dict) -> str:
    (seconds, megabytes), small, large = result["baseline"], result["small"], result["large"]
    start = f"{result['start'] / seconds:.1f}" if result["start"] else ""
    times = [f"{figure[0] / seconds:.3g}" for figure in (small, large)]
    memory = [f"{figure[1] / megabytes:.1f}" for figure in (small, large)]
    name, grows = result["row"].split(": ")
    return f"| {' | '.join([f'`{name}`', grows, start, *times, f'{large[0] / small[0]:.1f}', *memory])} |"


@click.command(help=__doc__)
@click.option("--row", "wanted", multiple=True, help="Only the rows whose names hold this text.")
@click.option(
    "--results",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Keep each row here as it ends, and skip those that are here already.",
)
def main(wanted: tuple[str, ...], results: Path | None) -> None:
    rows = [*subprocess.check_output(CALLS, text=True).splitlines(), *PROCESS_ROWS]
    chosen = [row for row in rows if not wanted or any(text in row for text in wanted)]
    if not chosen:
        raise click.UsageError("the rows are:\n" + "\n".join(rows))
    kept = map(json.loads, results.read_text().splitlines()) if results and results.exists() else ()
    done = {result["row"]: result for result in kept}
    print(HEADER + "\n" + "|---" * 8 + "|")
    with ExitStack() as cleanup:
        fleets = Fleets(cleanup)
        for row in chosen:
            if row not in done:
                done[row] = measure(row, fleets)
                if results:
                    with results.open("a") as file:
                        print(json.dumps(done[row]), file=file)
            print(format_row(done[row]), flush=True)
    seconds, megabytes = map(median, zip(*(done[row]["baseline"] for row in chosen), strict=True))
    print(f"\nThe baseline's median: {seconds:.2f} s and {megabytes:.0f} MB.")


if __name__ == "__main__":
    main()
