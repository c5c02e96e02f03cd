"""Which files a command reads, so that none of its outputs replaces one."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ntsg.cli.flags import given_reading
from ntsg.settings import FILE_SETTINGS, Settings
from ntsg.sources import list_files

_FLAGS_THAT_NAME_A_FILE = ("init", "stopwords", "metadata")


def input_files(
    flags: Mapping[str, Any], corpus: Sequence[Path] | None, *others: Path | None
) -> list[Path]:
    """The files of the corpus, those that the flags name, and `others`, such as the model."""
    named = {name: flags.get(name) for name in _FLAGS_THAT_NAME_A_FILE}
    if named["stopwords"] in ("auto", "none"):
        del named["stopwords"]
    if isinstance(lemmas := Settings(lemmas=flags.get("lemmas")).lemmas, Path):
        named["lemmas"] = lemmas
    files = [Path(path) for path in (*named.values(), *others) if path]

    reading = given_reading({name: flags.get(name) for name in FILE_SETTINGS})
    corpora = [list(corpus or ()), list(flags.get("topic_corpus") or ())]
    for paths in filter(None, corpora):
        files += list_files(paths, reading)
    if any(Path("-") in paths for paths in (*corpora, files)):
        files.append(Path("/dev/stdin"))  # which leads to the file, if the shell redirected one
    return files
