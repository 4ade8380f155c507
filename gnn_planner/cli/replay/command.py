"""The command line of `replay`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import click

from gnn_planner.cli.options import map_file_option, options_of
from gnn_planner.cli.overwriting import check_outputs
from gnn_planner.cli.replay.page import make_page
from gnn_planner.errors import InputError
from gnn_planner.formats.runs import load_run, scenario_places
from gnn_planner.formats.text import write_bytes
from gnn_planner.planner.model import Model
from gnn_planner.planner.settings import Settings
from gnn_planner.schema import option, parse, schema
from gnn_planner.value_rules import whole, within

_FILE = click.Path(dir_okay=False, path_type=Path)


@schema
class _Options:
    run: str | None = option(None, "Which record of the file. By default, the first.", metavar="N|NAME")
    scenario: Path | None = option(None, "The scenario or map, if PATHS has none.", metavar="FILE")
    model: str | None = option(None, "Use this model, not the run's own.", metavar="NAME|DIR")
    views: bool = option(True, "Whether to show views, scores and radio links.")
    speed: Annotated[float, within(0.1, 100_000)] | None = option(
        None, "Steps a second. By default 5, or more so that a GIF lasts at most 20 s."
    )
    size: Annotated[int, whole(160, 2048)] | None = option(None, "A GIF's longer side, in pixels at most.")


@click.command("replay")
@click.argument("file", metavar="PATHS", type=_FILE)
@click.option("--out", required=True, type=_FILE, metavar="OUT.html|OUT.gif", help="The file to write.")
@options_of(_Options)
@map_file_option
def command(file: Path, out: Path, map_file: Path | None, options: _Options) -> None:
    """Animate a run as a GIF, or as one HTML page to explore.

    PATHS is a file written by --paths, or a libMultiRobotPlanning schedule.
    """
    is_gif, model_name = out.suffix.lower() == ".gif", options.model
    if not is_gif and out.suffix.lower() not in (".html", ".htm"):
        raise InputError(out, "the output's name must end in .html or .gif")
    if options.size and not is_gif:
        raise click.UsageError("--size is for a GIF")
    run = load_run(file, options.run or "1", options.scenario, map_file)
    # A record whose settings do not name guidance is from a release that had none.
    recorded = run.record.settings and {"guidance": False} | run.record.settings
    settings = parse(Settings, recorded, file, "settings")
    models = [model_name] if model_name else _model_places(file, settings.model)
    check_outputs(
        [file, options.scenario, map_file, *scenario_places(file, run.record.name)], out, models=models
    )
    if run.runs_in_file > 1 and not options.run:
        click.echo(f"{file} holds {run.runs_in_file} runs; showing the first. Choose with --run.", err=True)
    if not run.has_map:
        click.echo(f"{file} has no map, so no walls are drawn. Give --scenario.", err=True)

    model = None
    if options.views and run.has_map and (run.record.settings or not is_gif):
        model = Model.load(model_name) if model_name else _load_own_model(file, settings.model)
    if is_gif:
        from gnn_planner.cli.replay.gif import make_gif  # a page needs neither OpenCV nor Pillow

        content = make_gif(
            run, settings.radio_range(model.manifest) if model else None, options.speed, options.size
        )
    else:
        content = make_page(
            run, model, replace(settings, model=model_name or settings.model), options.speed
        ).encode()
    write_bytes(out, content)
    click.echo(
        f"{out}: {run.scenario.robots} robots, {len(run.paths) - 1} steps, {len(content) / 1e6:.2f} MB"
    )


def _model_places(file: Path, name: str) -> list[str]:
    """A model folder is looked for as it was given, and then from the record's folder."""
    return [name, str(file.absolute().parent / name)]


def _load_own_model(file: Path, name: str) -> Model:
    causes = []
    for place in _model_places(file, name):
        try:
            return Model.load(place)
        except InputError as error:
            causes.append(error)
    raise InputError(file, f"the run's model does not load ({causes[0]}). Give --model or --no-views")
