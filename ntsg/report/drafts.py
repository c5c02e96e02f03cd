"""Writing a draft: the TOML file in which a user edits senses. definitions/drafts.py reads it."""

import re
from collections.abc import Iterator, Sequence

import tomlkit

from ntsg.analysis.collocates import Collocate
from ntsg.analysis.passages import Passage
from ntsg.analysis.tables import legible
from ntsg.definitions.constants import MIN_NAMING_SHARE
from ntsg.definitions.drafts import fingerprint
from ntsg.definitions.examples import MAX_NAME_LENGTH, key_of
from ntsg.io.marks import DRAFT_HEADING
from ntsg.model import Model
from ntsg.report.passages import SenseSurvey, WordSurvey, subsense_summary
from ntsg.report.style import collocate_list, percent
from ntsg.senses.inventory import UNMATCHED_NAME

HELP = """
# Edit it, then: ntsg define MODEL THIS-FILE --corpus CORPUS -o NEW
#
# Each [word.name] is a sense. Words that are not here keep theirs.
#   rename   change the name after the dot; put it in "quotes" if it has spaces
#   merge    keep one table, and list all the senses in it: from = [0, 2]
#   drop     delete the table, and its uses become "none of these"
#   add      write a table with examples = ["..."], or cues = ["a", "few", "words"]
#   split    write a table for a sub-sense, with from = ["0.1"]; its sense keeps the rest.
#            Or write a table for each part, with examples and no `from`
#   correct  put a use that gets the wrong sense among the examples of the right one
#   test     put the random uses that `ntsg define` offers under `checked`, to learn the accuracy
# In an example, [[brackets]] mark the word. Remove the # from a passage to use it as one.
# A sense's clearest uses show what it means. The random ones show what else it takes in.
"""


def draft_of(model: Model, surveys: Sequence[WordSurvey]) -> str:
    lines = [
        DRAFT_HEADING + HELP,
        "# The numbers in `from` are those of this model, cut this way.",
        f'_model = "{fingerprint(model.parts)}"',
        f'_granularity = "{model.granularity}"',
    ]
    for survey in surveys:
        if in_phrases := survey.whole.in_phrases:
            counted = f"{survey.occurrences:,} uses, {in_phrases:,} of them within phrases"
            lines.append("\n" + _comment(f"{survey.word}: {counted}"))
        taken = {key_of(UNMATCHED_NAME)}
        for group in survey.related_senses:
            for found in group:
                name = found.sense.name or _new_name(found, taken)
                taken.add(key_of(name))
                lines += _table(survey, found, name, [other.sense.id for other in group])
        if survey.unmatched_passages:
            share = percent(survey.whole.unmatched_share)
            lines.append(f"\n# None of these: {survey.unmatched:,} uses, {share}")
            lines += _passages(survey.unmatched_passages, survey.unmatched_random_passages)
    return "\n".join(lines) + "\n"


def as_example(passage: Passage) -> str:
    """A line for a list of examples, with the passage's origin as its comment."""
    return f"{_quoted(example_text(passage))},  # {passage.origin}"


def example_text(passage: Passage) -> str:
    """The passage as a draft holds it, with [[brackets]] around the word."""
    # Brackets in the text itself would be taken for the mark, or would run into it.
    before, after = (re.sub(r"[\[\]…]", "", side) for side in (passage.before, passage.after))
    return legible(f"{before}[[{passage.word}]]{after}".strip())


def _table(survey: WordSurvey, found: SenseSurvey, name: str, group: list[int]) -> Iterator[str]:
    sense = found.sense
    yield f"\n[{tomlkit.key([survey.word, name]).as_string()}]"
    yield _comment(f"{percent(sense.share)} in the model: {', '.join(sense.neighbors)}")
    if sense.is_name:
        yield "# It is mostly a proper name."
    if group[0] == sense.id and len(group) > 1:
        yield f"# Senses {', '.join(map(str, group))} are related, and may be one meaning."
    if survey.occurrences:
        yield f"# In the corpus: {found.occurrences:,} uses; estimated share {percent(found.share)}"
    for side, collocates in found.collocates._asdict().items():
        if collocates:
            yield _comment(f"Collocates to the {side}: {collocate_list(collocates)}")
    for branch in found.subsenses:
        indent = "  " * len(branch.sense.parents)
        yield _comment(indent + subsense_summary(branch, survey.occurrences))
        yield from (_comment(f"{indent}  {as_example(passage)}") for passage in branch.passages)
    if sense.examined:
        yield f"from = [{_quoted(sense.name) if sense.name else sense.id}]"
    else:
        yield "# The word was not examined for senses, so this one needs examples or cues."
    yield "examples = ["
    yield from (f"  {line}" for line in _passages(found.passages, found.random_passages))
    yield "]"
    yield "checked = []"


def _passages(clearest: list[Passage], random: list[Passage]) -> Iterator[str]:
    for heading, passages in [("Clearest uses:", clearest), ("Random uses:", random)]:
        if passages:
            yield _comment(heading)
            yield from (_comment(as_example(passage)) for passage in passages)


def _new_name(found: SenseSurvey, taken: set[str]) -> str:
    """A collocation that many of the sense's uses have, such as "root out", or else a neighbour."""
    collocates: list[Collocate] = [*found.collocates.left, *found.collocates.right]
    names = [
        collocate.phrase
        for collocate in sorted(collocates, key=lambda collocate: -collocate.log_dice)
        if collocate.count >= MIN_NAMING_SHARE * found.occurrences
    ]
    for name in [*names, *found.sense.neighbors]:
        is_plain = name.replace(" ", "").isalpha() and len(name) <= MAX_NAME_LENGTH
        if is_plain and key_of(name) not in taken:
            return name
    return f"sense_{found.sense.id}"


def _quoted(text: str) -> str:
    return tomlkit.string(legible(text)).as_string()


def _comment(text: str) -> str:
    return f"# {legible(text)}"
