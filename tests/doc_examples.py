"""Parses the code examples in README.md and docs/."""

import re
import shlex
from dataclasses import dataclass, replace
from pathlib import Path
from textwrap import dedent

REPOSITORY_ROOT = Path(__file__).resolve().parents[1]
DOC_PAGES = sorted([*REPOSITORY_ROOT.glob("README.md"), *REPOSITORY_ROOT.glob("docs/**/*.md")])

FENCED_BLOCK = re.compile(r"^ *(```+|~~~+)([^\n]*)\n(.*?)^ *\1$", re.DOTALL | re.MULTILINE)
# Commands that install, build or benchmark the project. Every other shell line must be run.
SKIPPED_COMMAND = re.compile(r"(\w+=\S+ )*(pip install|make|cargo) ")


@dataclass(frozen=True)
class Example:
    """A Python block or one shell command. `expected_output` is the `text` block after it."""

    location: str
    code: str
    arguments: tuple[str, ...] | None = None
    expected_output: str = ""


def parse_examples(page):
    text = page.read_text("utf-8")
    examples = []
    if re.search("```|~~~", read_prose(page)):
        raise ValueError(f"{page.name} has an unmatched code fence")
    for block in FENCED_BLOCK.finditer(text):
        location = f"{page.name}:{text.count('\n', 0, block.start()) + 1}"
        code = dedent(block[3])
        match block[2]:
            case "python":
                examples.append(Example(location, code))
            case "sh":
                examples += _parse_commands(location, code)
            case "text" if examples and not examples[-1].expected_output:
                examples[-1] = replace(examples[-1], expected_output=code)
            case _:
                raise ValueError(
                    f"{location}: expected a python or sh block, or a text block of its output"
                )
    return examples


def _parse_commands(location, script):
    """Yield the credloci commands in `script`, once per task if it is a Slurm job array."""
    array_match = re.search(r"^#SBATCH .*--array=1-(\d+)", script, re.MULTILINE)
    task_ids = range(1, int(array_match[1]) + 1) if array_match else [""]
    for task_id in task_ids:
        for line in script.replace("\\\n", "").splitlines():
            tokens = shlex.split(line.replace("$SLURM_ARRAY_TASK_ID", str(task_id)), comments=True)
            if tokens[:1] == ["credloci"]:
                yield Example(location, shlex.join(tokens), tuple(tokens[1:]))
            elif tokens and (
                not SKIPPED_COMMAND.match(line) or re.search("[;&|]", " ".join(tokens))
            ):
                raise ValueError(f"{location}: the tests cannot run {line!r}")


def read_prose(page):
    return FENCED_BLOCK.sub("", page.read_text("utf-8"))


def extract_anchors(page):
    """Return the anchors that GitHub generates from the headings of `page`."""
    headings = re.findall(r"^#+ (.*)", read_prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
