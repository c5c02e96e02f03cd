"""`ntsg demo`."""

from pathlib import Path
from typing import Annotated

from typer import Option

import ntsg
from ntsg.cli.options import SETTING_HELP, Force
from ntsg.cli.output import note, print_line
from ntsg.cli.senses import print_senses
from ntsg.io.outputs import check_output

# The sample is the start of the letter A, with long articles on both the god and the missions.
WORD = "apollo"
CONTEXTS = (
    "The Greeks built a temple to Apollo, the son of Zeus.",
    "The Apollo crew flew their spacecraft to the Moon.",
)
NEIGHBORS = 7


def demo(
    output: Annotated[Path | None, Option("--output", "-o", help="Keep the model here.")] = None,
    seed: Annotated[int, Option(help=SETTING_HELP["seed"])] = ntsg.Settings.seed,
    force: Force = False,
) -> None:
    """Train on a sample of Wikipedia, in seconds, and show one word in two contexts."""
    from ntsg.cli.sample import wikipedia_articles

    if output:
        check_output(output, "model", force)
    note("Unpacking the hundred Wikipedia articles that come with ntsg")
    model = ntsg.train(list(wikipedia_articles()), seed=seed)
    if output:
        model.save(output, force=force)

    print_line()
    print_senses(WORD, model.count(WORD), model.senses(WORD, NEIGHBORS))
    for context in CONTEXTS:
        probabilities = model.disambiguate(WORD, context)
        neighbors = dict(model.most_similar(WORD, context, NEIGHBORS))
        print_line()
        print_line(f'"{context}"')
        print_line(
            f"  sense {probabilities.argmax()} ({probabilities.max():.0%}): {', '.join(neighbors)}"
        )
    print_line()
    print_line("Now train on your own text, as a folder or a file with one document a line.")
    print_line("Then look up any word, read its uses and correct its senses, in a browser:")
    print_line("  ntsg train corpus.txt -o my.ntsg && ntsg explore my.ntsg corpus.txt")
