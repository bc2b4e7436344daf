"""Help that names what an option takes in plain words, where Typer would show Python's types."""

import re
from typing import Any

import typer
from typer.core import TyperCommand

_TYPE = re.compile(r"<(?:list\[)?(\w+)[^<>]*>")
_PLAIN_NAMES = {"str": "TEXT", "int": "N", "float": "NUMBER"}


class _Command(TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = {"argument": [], "option": []}
        for parameter in self.get_params(ctx):
            if record := parameter.get_help_record(ctx):
                is_option = parameter.param_type_name == "option"
                name = _TYPE.sub(_plain_name if is_option else "", record[0]).strip()
                sections[parameter.param_type_name].append((name, record[1]))
        for kind, records in sections.items():
            if records:
                with formatter.section(f"{kind.title()}s"):
                    formatter.write_dl(records)


def _plain_name(found: re.Match[str]) -> str:
    return found[0] if "|" in found[0] else _PLAIN_NAMES.get(found[1], found[1].upper())


def use_plain_help(app: typer.Typer) -> None:
    """For every command of `app`, and of its groups."""
    for command in app.registered_commands:
        command.cls = _Command
    for group in app.registered_groups:
        if group.typer_instance:
            use_plain_help(group.typer_instance)
