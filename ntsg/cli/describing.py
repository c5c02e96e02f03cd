"""The commands that show a model as a whole."""

from typing import Any

import ntsg
from ntsg.cli.options import Json, ModelPath, Topn
from ntsg.cli.output import print_json, print_line, print_table


def info(path: ModelPath, json: Json = False) -> None:
    """Check a model's file, and show its size, back end, settings and timings."""
    model = ntsg.load(path, verify=True)
    facts: dict[str, Any] = {
        "file": str(path),
        "bytes": path.stat().st_size,
        "checksum": "verified",
        "words": len(model),
        "tokens": int(model.parts.vocabulary.counts.sum()),
        "backend": model.backend.name,
        "trained_with": model.parts.trained_with,
    }
    settings, timings = model.settings.stored(), model.timings
    if json:
        return print_json(facts | {"settings": settings, "timings": timings})
    stages = ", ".join(f"{stage} {seconds:.1f}" for stage, seconds in timings.items())
    overview = [
        ("file", f"{path}, {facts['bytes'] / 1e6:,.1f} MB, checksum verified"),
        ("corpus", f"{facts['tokens']:,} tokens, {facts['words']:,} words"),
        ("back end", f"{facts['backend']} in use; trained with {facts['trained_with']}"),
        ("training", f"{sum(timings.values()):.1f} s: {stages}"),
    ]
    print_table((), overview, "<<")
    print_line()
    rows = [(name, _shown(value)) for name, value in settings.items() if value is not None]
    print_table(("setting", "value"), rows, "<<")


def topics(path: ModelPath, topn: Topn = 10, json: Json = False) -> None:
    """List the topics, with their shares of the tagged words and their likeliest words."""
    model = ntsg.load(path)
    if not (fitted := model.parts.topics):
        raise ValueError(
            f"{path} is a {model.settings.model} model; for topics, train --model ntsg"
        )
    listed: list[dict[str, Any]] = [
        {"topic": topic, "share": share, "words": dict(model.topic_words(topic, topn))}
        for topic, share in enumerate(fitted.shares.tolist())
    ]
    if json:
        return print_json(listed)
    rows = [(each["topic"], f"{each['share']:.1%}", ", ".join(each["words"])) for each in listed]
    print_table(("topic", "share", "words"), rows, ">><")


def _shown(value: object) -> str:
    if isinstance(value, tuple):
        return f"{len(value):,} words"
    return f"{value:.3g}" if isinstance(value, float) else str(value)
