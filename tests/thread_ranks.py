"""Ranks that are threads of one process, for tests that need no MPI."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier, BrokenBarrierError, local
from unittest.mock import patch

import ntsg
from ntsg.runtime.ranks import Ranks


class ThreadRanks(Ranks):
    def __init__(self, rank, mailboxes, barrier):
        self.rank, self.size = rank, len(mailboxes)
        self._mailboxes, self._barrier = mailboxes, barrier

    def send(self, parcels):
        pickles = [pickle.dumps(parcel, protocol=5) for parcel in parcels]
        self.bytes_sent += sum(map(len, pickles)) - len(pickles[self.rank])
        self._mailboxes[self.rank] = pickles
        self._barrier.wait()
        received = [pickle.loads(mailbox[self.rank]) for mailbox in self._mailboxes]
        self._barrier.wait()
        return received


def on_ranks(count, work):
    """The result of `work(ranks)` on each of so many ranks."""
    mailboxes, barrier = [None] * count, Barrier(count, timeout=100)

    def run(rank):
        try:
            return work(ThreadRanks(rank, mailboxes, barrier))
        except BrokenBarrierError:
            if not failures:
                raise
        except BaseException as error:
            failures.append(error)
            barrier.abort()

    failures = []
    with ThreadPoolExecutor(count) as pool:
        results = list(pool.map(run, range(count)))
    if failures:
        raise failures[0]
    return results


def train_on_ranks(count, corpus, **settings):
    """Each rank's model, and the bytes that it has sent."""
    own = local()

    def train(ranks):
        own.ranks = ranks
        model = ntsg.train(corpus, mpi=True, threads=1, progress=False, **settings)
        return model, ranks.bytes_sent

    with patch("ntsg.runtime.resources.get_ranks", lambda mpi: own.ranks):
        return list(zip(*on_ranks(count, train), strict=True))
