"""`ntsg explore`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

import ntsg
from ntsg.cli import options
from ntsg.cli.flags import given_reading, with_reading
from ntsg.cli.output import note
from ntsg.sources.index_file import is_index_file


@with_reading
def explore(
    path: options.ModelPath,
    corpus: options.CorpusPaths,
    port: Annotated[
        int | None,
        Option(min=0, max=65535, metavar="N", help="The port to listen on; 0 is any free one."),
    ] = None,
    no_browser: Annotated[
        bool, Option("--no-browser", help="Only print the address, and do not open it.")
    ] = False,
    draft: Annotated[
        Path | None,
        Option(metavar="FILE", help="Save corrections here. By default, m.ntsg has m.senses.toml."),
    ] = None,
    threads: options.Threads = None,
    **flags: Any,
) -> None:
    """Look up any word, read its uses and correct its senses, in a browser."""
    import webbrowser
    from threading import Thread

    from ntsg.explore.draft_file import DraftFile
    from ntsg.explore.server import Explorer, listen
    from ntsg.explore.workspace import Workspace

    reading, model = given_reading(flags), ntsg.load(path, threads=threads)
    draft_file = DraftFile(draft or path.with_suffix(".senses.toml"))
    with listen(port) as listener:
        index = ntsg.index(model, corpus, reading=reading, progress=not is_index_file(corpus[0]))
        explorer = Explorer(Workspace(model, path, index, draft_file), listener)
        print(explorer.access.address, flush=True)
        note(f"corrections are saved in {draft_file.path}; press Ctrl-C to stop")
        if not no_browser:  # with some browsers, `open` blocks until they are closed
            address = explorer.access.single_use_address()
            Thread(target=webbrowser.open, args=[address], daemon=True).start()
        explorer.run()
