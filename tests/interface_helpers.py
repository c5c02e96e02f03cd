"""Small runs, and ways to compare and to question their models."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import planted

import ntsg
from ntsg.saving import packed
from ntsg.settings.presets import PRESETS

SHORT = planted.documents(count=160, length=50)
KINDS = {name: {"model": name} for name in PRESETS} | {
    "margin": {"model": "skipgram", "loss": "margin"},
    "logistic": {"model": "ntsg-2", "loss": "logistic"},
    "hierarchical": {"model": "skipgram", "loss": "hierarchical"},
    "cbow-hierarchical": {"model": "cbow", "loss": "hierarchical"},
    "subwords": {"model": "ntsg", "subwords": True},
    "cbow-subwords": {"model": "cbow", "subwords": True},
}


def quick(model="ntsg", **settings):
    """Settings for a run of a fraction of a second."""
    defaults = {"model": model, "dim": 16, "threads": 1, "progress": False}
    if PRESETS[model].trained:
        defaults["epochs"] = 2
    if PRESETS[model].topic_role:
        defaults |= {"topics": 4, "lda_iterations": 10}
    return defaults | settings


def train(corpus=SHORT, **settings):
    return ntsg.train(corpus, **quick(**settings))


def arrays(model):
    return packed(model.parts)[1]


def assert_same_parameters(first, second):
    ours, theirs = arrays(first), arrays(second)
    assert ours.keys() == theirs.keys()
    assert [name for name in ours if ours[name].tobytes() != theirs[name].tobytes()] == []


def ask_everything(model, word, text):
    """The answers to all the queries that make sense for this model, as plain values."""
    answers = [
        repr(model),
        model.words,
        model.count(word),
        model[word],
        model.token_ids(text),
        model.similarity(word, word),
        model.most_similar(word),
        model.most_similar(word, text),
        model.vector(word, text),
        model.senses(word),
        model.sense_vectors(word),
        model.disambiguate(word, text),
        model.tag(text),
        model.document_vectors([text, ""]),
        model.document_vectors([text, ""], "blocks").toarray(),
    ]
    if model.has_topics:
        answers += [
            model.topic_words(0),
            model.topic_posterior(word, text),
            model.topic_similarity((word, text), (word, "")),
            model.vector(word, topic=0),
            model.most_similar(word, topic=0),
        ]
    return [answer.tolist() if isinstance(answer, np.ndarray) else answer for answer in answers]


def assert_finite(answers):
    json.dumps(answers, allow_nan=False)


def python(code, *arguments, **options):
    """Start a new interpreter that can import this module."""
    folders = [Path(ntsg.__file__).parents[1], Path(__file__).parent]
    return subprocess.Popen(
        [sys.executable, "-c", code, *map(str, arguments)],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, folders))},
        stdout=subprocess.PIPE,
        text=True,
        **options,
    )


def output_of(code, *arguments):
    with python(code, *arguments) as process:
        output = process.communicate(timeout=120)[0]
    assert process.returncode == 0
    return output
