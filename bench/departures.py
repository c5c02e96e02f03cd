"""What NTSG-2 loses without each departure from the paper: `python -m bench.departures`."""

import math
from contextlib import ExitStack
from dataclasses import replace
from unittest.mock import patch

import ntsg
from bench import data
from bench.tables import publish, table
from ntsg.embedding import embed, state, tensor
from ntsg.evaluation import evaluate
from ntsg.settings.presets import PRESETS

ONE_RATE = replace(PRESETS["ntsg-2"], topic_rate=1.0, tensor_rate=1.0)
UNDONE = {
    "as shipped": [],
    "one rate for words, topics and tensor": [patch.dict(PRESETS, {"ntsg-2": ONE_RATE})],
    "the same, with no bound on `M t`": [
        patch.dict(PRESETS, {"ntsg-2": ONE_RATE}),
        patch.object(tensor, "MAX_PROJECTION_LENGTH", math.exp(20)),
    ],
    "`u` starting at 1": [patch.object(state, "INITIAL_WEIGHT_SUM", 1.0)],
    "word2vec's rate of 0.025": [
        patch.dict(PRESETS, {"ntsg-2": replace(PRESETS["ntsg-2"], lr=0.025)})
    ],
    "words not centred": [patch.object(embed, "centre", lambda vectors, _: vectors[0] * 0)],
    "topics as long as words": [patch.object(embed, "TOPIC_LENGTH", 1.0)],
}


def measure(tagging: ntsg.Tagging) -> list[object]:
    try:
        model = ntsg.train(tagging, model="ntsg-2", dim=64, epochs=3)
    except ValueError as error:
        if "diverged" not in str(error):
            raise
        return ["diverges", None]
    men = evaluate(model, "pairs", data.data_path(data.PAIR_FILES["MEN"]), intervals=False)
    scws = evaluate(model, "scws", data.data_path("scws"), readouts=["AvgSimC"], intervals=False)
    return [men[0].value, scws[2].value]


def main() -> None:
    tagging, rows = ntsg.fit_topics(data.wikipedia_part(1)), []
    for name, changes in UNDONE.items():
        with ExitStack() as patches:
            for change in changes:
                patches.enter_context(change)
            rows.append([name, *measure(tagging)])
    publish("model.md", "departures", table(["NTSG-2", "MEN", "AvgSimC, odd ids"], rows))


if __name__ == "__main__":
    main()
