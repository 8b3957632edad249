"""Command-line options, made from the fields of settings."""

from collections.abc import Iterable
from typing import Any

import click

from netinfer_core.base.errors import NetinferError
from netinfer_core.base.settings import Settings, choices_of, unit_of, value_type


def options_for(settings: type[Settings], only: Iterable[str] = ()) -> list[click.Parameter]:
    """Return an option for each field. Values stay text: the settings read and check them."""
    options: list[click.Parameter] = []
    for name in only or settings.model_fields:
        field = settings.model_fields[name]
        held, choices = value_type(field)[0], choices_of(field)
        notes = [f"One of: {', '.join(choices)}."] if choices and held is not bool else []
        if isinstance(field.default, str | int | float) and field.default != "":
            notes.append(f"[default: {field.default}]")
        kind = "NUMBER" if held in (int, float) else "NAME" if choices else "TEXT"
        as_flag: dict[str, Any] = {"is_flag": False, "flag_value": "true"} if held is bool else {}
        options.append(
            click.Option(
                [f"--{name.replace('_', '-')}"],
                metavar="[yes|no]" if held is bool else unit_of(field).upper() or kind,
                help=" ".join([f"{field.title}. {field.description}", *notes]),
                **as_flag,
            )
        )
    return options


def given(settings: type[Settings], options: dict[str, Any]) -> dict[str, Any]:
    """Return the options that the user gave for these settings."""
    names = settings.model_fields.keys() & options.keys()
    return {name: options[name] for name in names if options[name] is not None}


def changes(assignments: Iterable[str]) -> dict[str, str]:
    """Read `--set path=value` options."""
    found = {}
    for assignment in assignments:
        path, equals, value = assignment.partition("=")
        if not equals:
            raise NetinferError(f"--set takes PATH=VALUE, as in seed=3; got {assignment!r}.")
        found[path.strip()] = value
    return found
