"""The manual names only pages, headings, commands and options that exist."""

import re
import shlex

import pytest
from snakemake.cli import get_argument_parser
from typer.main import get_command

from prostaflow.cli.main import app
from support import REPOSITORY

PAGES = sorted([*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/*.md"), REPOSITORY / "results/README.md"])
MANUAL = [page for page in PAGES if page.name != "CHANGELOG.md"]
PROGRAM = get_command(app)
# A command begins an indented line, or follows a prompt, a backtick or a path. Elsewhere it is the project's name.
COMMAND = re.compile(r"(?:^ {4,}|^\$ |`|bin/)prostaflow (\S[^`#|\n]*)", re.MULTILINE)


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def own_options(command):
    return {"--help", *(name for parameter in command.params for name in parameter.opts)}


@pytest.fixture(scope="module")
def snakemakes_options():
    return set(re.findall(r"(?<![\w-])--?[a-zA-Z][\w-]*", get_argument_parser().format_help()))


def test_every_link_leads_to_a_file_and_a_heading():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page))]
    assert len(links) > 100
    broken = []
    for page, link in links:
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{page.name}: {link}")
    assert broken == []


def test_the_index_lists_every_page():
    index = (REPOSITORY / "docs/README.md").read_text()
    assert [page.name for page in REPOSITORY.glob("docs/*.md") if f"({page.name})" not in index] == ["README.md"]


def test_every_command_exists_and_takes_its_options(snakemakes_options):
    shown = [(page, line) for page in MANUAL for line in COMMAND.findall(page.read_text())]
    assert len(shown) > 50
    unknown = []
    for page, line in shown:
        words = shlex.split(re.sub(r"[][]", "", line))
        command = PROGRAM if words[0].startswith("-") else PROGRAM.commands.get(words[0])
        if command is None:
            unknown.append(f"{page.name}: {line}")
            continue
        passes_on = command.context_settings.get("ignore_unknown_options")
        known = own_options(command) | (snakemakes_options if passes_on else set())
        unknown += [f"{page.name}: {word} in {line}" for word in words if word.startswith("-") and word not in known]
    assert unknown == []


def test_every_option_named_in_prose_exists(snakemakes_options):
    known = snakemakes_options.union(*map(own_options, [PROGRAM, *PROGRAM.commands.values()]))
    # That page also names the options of other programs.
    pages = [page for page in MANUAL if page.name != "performance.md"]
    named = {option for page in pages for option in re.findall(r"`(--[a-z][a-z-]*)", prose(page))}
    assert len(named) > 15
    assert named - known == set()
