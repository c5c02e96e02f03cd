"""Comparisons of groups. Each takes many seconds, so it runs in the background and is kept."""

import time
from concurrent.futures import Future
from threading import Lock, Thread
from typing import NamedTuple

import ntsg
from ntsg.corpus.index import Index
from ntsg.explore.addresses import as_where
from ntsg.model import Model

KEPT_COMPARISONS = 8


class Question(NamedTuple):
    by: str
    between: tuple[str, ...]
    within: str
    conditions: tuple[tuple[str, str], ...]


class Comparisons:
    def __init__(self, model: Model, index: Index) -> None:
        self._model, self._index, self._lock = model, index, Lock()
        self._results: dict[Question, Future[ntsg.Comparison]] = {}
        self._started = 0.0

    @property
    def seconds(self) -> float:
        """For how long the latest comparison has been running."""
        return time.monotonic() - self._started

    @property
    def answered(self) -> list[Question]:
        with self._lock:
            return [q for q, done in self._results.items() if done.done() and not done.exception()]

    def result(self, question: Question) -> "Future[ntsg.Comparison] | None":
        """Start the comparison if it is new. Return None while another one is still running."""
        with self._lock:
            if question not in self._results:
                if not all(result.done() for result in self._results.values()):
                    return None
                if len(self._results) == KEPT_COMPARISONS:
                    del self._results[next(iter(self._results))]
                self._results[question], self._started = Future(), time.monotonic()
                # Unlike an executor's thread, a daemon does not make Ctrl-C wait for the result.
                arguments = question, self._results[question]
                Thread(target=self._compare, args=arguments, daemon=True).start()
            return self._results[question]

    def _compare(self, question: Question, result: "Future[ntsg.Comparison]") -> None:
        try:
            result.set_result(
                ntsg.compare(
                    self._model,
                    self._index,
                    question.by,
                    between=question.between or None,
                    where=as_where(question.conditions) or None,
                    within=question.within or None,
                    progress=False,
                )
            )
        except Exception as error:  # the page that asks for the result raises it again
            result.set_exception(error)
