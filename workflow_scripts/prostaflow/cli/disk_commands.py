"""The commands that remove what a study stored."""

import typer

commands = typer.Typer()
