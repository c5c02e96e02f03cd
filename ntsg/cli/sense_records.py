"""What `ntsg senses --json` prints."""

from typing import TYPE_CHECKING, Any

import ntsg

if TYPE_CHECKING:
    from ntsg.report.passages import SubsenseSurvey, WordSurvey


def word_record(word: str, inventory: list[ntsg.Sense], surveyed: "WordSurvey | None") -> Any:
    listed = list(map(_sense_record, inventory))
    if surveyed is None:
        return {"word": word, "senses": listed}
    for sense, use in zip(listed, surveyed.senses, strict=True):
        sense["occurrences"] = use.occurrences
        sense["passages"] = [passage._asdict() for passage in use.passages]
        sense["random_passages"] = [passage._asdict() for passage in use.random_passages]
        sense["estimated_share"] = use.share
        _add_subsense_uses(
            sense["subsenses"], {branch.sense.label: branch for branch in use.subsenses}
        )
        sense["collocates"] = {
            side: [collocate._asdict() for collocate in collocates]
            for side, collocates in use.collocates._asdict().items()
        }
    groups = [group._asdict() | {"rate": group.rate} for group in surveyed.groups]
    return {
        "word": word,
        "senses": listed,
        "occurrences": surveyed.occurrences,
        "whole": surveyed.whole._asdict() | {"rate": surveyed.whole.rate},
        "groups": groups,
        "unmatched": surveyed.unmatched,
        "unmatched_passages": [passage._asdict() for passage in surveyed.unmatched_passages],
        "unmatched_random_passages": [p._asdict() for p in surveyed.unmatched_random_passages],
    }


def _sense_record(sense: ntsg.Sense) -> dict[str, Any]:
    subsenses = list(map(_sense_record, sense.subsenses))
    return sense._asdict() | {"label": sense.label, "subsenses": subsenses}


def _add_subsense_uses(records: list[dict[str, Any]], surveys: "dict[str, SubsenseSurvey]") -> None:
    for record in records:
        found = surveys[record["label"]]
        record["occurrences"], record["estimated_share"] = found.occurrences, found.share
        record["passages"] = [passage._asdict() for passage in found.passages]
        _add_subsense_uses(record["subsenses"], surveys)
