"""Running the manual's examples: `python -m bench.examples [PAGE...]` rewrites their output.

tests/test_docs.py runs the same examples. A page's blocks run in order, in a folder that has the
sample of Wikipedia as corpus.txt and its model as model.ntsg. A block's language says what it is:

    python    A program. A `text` block that follows it directly is what it prints.
    console   `$ ntsg ...` commands, each followed by what it prints on standard output.
    toml      A file to write, if its first line is a comment with the file's name.

Other blocks, such as `sh`, are for files that only the reader has, and are not run. If an output
ends with a line that has only "...", it is shown in part, and keeps its number of lines.
"""

import io
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import chdir, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

from markdown_it import MarkdownIt
from markdown_it.token import Token

import ntsg
from ntsg.cli.sample import wikipedia_articles

DOCS = Path(__file__).parents[1] / "docs"
OMITTED = "...\n"


def parsed(page: Path) -> list[Token]:
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def write_example_files(folder: Path) -> None:
    corpus = folder / "corpus.txt"
    corpus.write_text("\n".join(wikipedia_articles()), encoding="utf-8")
    ntsg.train(corpus, threads=1, progress=False).save(folder / "model.ntsg")


def run_examples(page: Path, variables: dict) -> Iterator[tuple[Token, str]]:
    """Run a page in the current folder. Yield each block of output, and what it should now hold."""
    tokens = parsed(page)
    for block, following in zip(tokens, [*tokens[1:], None], strict=True):
        if block.info == "python":
            # The padding makes a traceback give the page's own line numbers.
            source = "\n" * (block.map[0] + 1) + block.content
            with redirect_stdout(io.StringIO()) as printed:
                exec(compile(source, page, "exec"), variables)
            if following and following.info == "text":
                yield following, _shortened(printed.getvalue(), following.content)
        elif block.info == "console":
            commands = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block.content, re.MULTILINE)
            lines = (f"$ {line}\n{_shortened(_run(line), shown)}" for line, shown in commands)
            yield block, "".join(lines)
        elif block.info == "toml" and (name := re.match(r"# (\S+\.toml)\n", block.content)):
            Path(name[1]).write_text(block.content, encoding="utf-8")


def _run(command: str) -> str:
    arguments = [sys.executable, "-m", *shlex.split(command)]
    return subprocess.run(arguments, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout


def _shortened(output: str, shown: str) -> str:
    lines, room = output.splitlines(keepends=True), shown.count("\n") - 1
    is_cut = f"\n{shown}".endswith(f"\n{OMITTED}") and len(lines) > room
    return "".join([*lines[:room], OMITTED]) if is_cut else output


def main() -> None:
    pages = [Path(name).resolve() for name in sys.argv[1:]] or sorted(DOCS.glob("*.md"))
    with TemporaryDirectory() as common:
        write_example_files(Path(common))
        for page in pages:
            with TemporaryDirectory() as own, chdir(shutil.copytree(common, Path(own, "page"))):
                outputs = list(run_examples(page, {"__name__": "__main__"}))
            lines = page.read_text(encoding="utf-8").splitlines(keepends=True)
            for block, content in reversed(outputs):
                lines[block.map[0] + 1 : block.map[1] - 1] = [content]
            page.write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main()
