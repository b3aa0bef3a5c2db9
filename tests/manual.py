"""The manual's examples, as files and keys for a study."""

import re

import yaml

from support import REPOSITORY


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (REPOSITORY / "docs" / page).read_text(), re.DOTALL)


def example(page, holding):
    """The keys of the one YAML example that holds this text."""
    (found,) = (block for block in blocks(page, "yaml") if holding in block)
    return yaml.safe_load(found)


def shrunk(keys, small):
    return keys | {"models": {name: model | small for name, model in keys["models"].items()}}


def write_python_examples(page, folder):
    """Each that starts with its file's name."""
    for block in blocks(page, "python"):
        if name := re.match(r"# (\S+\.py)\n", block):
            (folder / name[1]).parent.mkdir(exist_ok=True)
            (folder / name[1]).write_text(block)


def sessions(text):
    """Each command in a page's `console` blocks, with what the page says that it prints."""
    for block in re.findall(r"```console\n(.*?)```", text, re.DOTALL):
        for shown in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
            typed, _, printed = shown.partition("\n")
            yield typed, printed
