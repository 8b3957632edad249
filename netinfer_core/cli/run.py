"""`netinfer run` and `netinfer presets`."""

from pathlib import Path
from typing import Any

import click
from pydantic_core import from_json

from netinfer_core.base.errors import NetinferError
from netinfer_core.cli.options import changes
from netinfer_core.cli.output import Output, run_options
from netinfer_core.runs.changes import text_of
from netinfer_core.runs.presets import preset_spec, presets
from netinfer_core.runs.spec import RunSpec


def _named_spec(name: str) -> RunSpec:
    if name in presets() or not (Path(name).suffix or Path(name).is_file()):
        return preset_spec(name)
    try:
        values = from_json(Path(name).read_text("utf-8-sig"))
    except ValueError as error:
        raise NetinferError(f"{name} is not a JSON specification: {error}.") from None
    # A run.json holds its specification beside the scores.
    return RunSpec.parse(
        values.get("specification", values) if isinstance(values, dict) else values
    )


def run_command() -> click.Command:
    """Build `netinfer run`."""

    @click.command(params=run_options())
    @click.argument("name", metavar="PRESET|SPEC.json")
    def run(name: str, assignments: tuple[str, ...], **options: Any) -> None:
        """Run a preset, a specification, or the run.json of an earlier run."""
        Output.of(options).carry_out(_named_spec(name).updated(changes(assignments)))

    return run


def presets_command() -> click.Command:
    """Build `netinfer presets`."""

    @click.command()
    @click.argument("name", required=False)
    def list_presets(name: str | None) -> None:
        """List the presets, or the settings of one by the paths that --set takes."""
        if name:
            rows = [
                (f"{path}={text_of(value)}"[:100], f"{field.title}. {field.description}")
                for path, field, value in _named_spec(name).walk()
            ]
        else:
            rows = [(name, preset.title) for name, preset in presets().items()]
        formatter = click.HelpFormatter(width=100)
        formatter.write_dl(rows, col_max=44)
        click.echo(formatter.getvalue(), nl=False)

    return list_presets
