"""One job on several ranks, and one model in several workers."""

import gzip
import json
import os
import shutil
import subprocess
import sys
import tarfile
from collections import Counter
from pathlib import Path

import numpy as np
import planted
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from thread_ranks import on_ranks, train_on_ranks

import ntsg
from ntsg.corpus import read_corpus
from ntsg.errors import InputError
from ntsg.runtime.ranks import Ranks
from ntsg.senses import uses
from ntsg.settings import Reading, Resolved, Settings
from ntsg.sources import rank_share, streams
from ntsg.sources.documents import _documents_in, read_contents
from ntsg.training import common_text

# To test another MPI, set MPIEXEC to its launcher and MPI4PY_LIBMPI to its library.
MPIEXEC = (
    os.environ.get("MPIEXEC")
    or shutil.which("mpiexec", path=Path(sys.executable).parent)
    or shutil.which("mpiexec")
)
SMALL = "--dim", "24", "--topics", "4", "--threads", "1", "--mpi"
needs_mpi = pytest.mark.skipif(not MPIEXEC, reason="needs mpiexec")


def launch(ranks, *arguments):
    pytest.importorskip("mpi4py")
    line = [MPIEXEC, "-n", str(ranks), sys.executable, *map(str, arguments)]
    environment = os.environ | {"PYTHONPATH": str(Path(ntsg.__file__).parents[1])}
    return subprocess.run(
        line, capture_output=True, text=True, timeout=120, env=environment, check=False
    )


def shares_of(source, count):
    def texts(rank):
        ranks = Ranks()  # which hears from no other
        ranks.rank, ranks.size = rank, count
        contents = read_contents(source, Reading(), ranks)
        return [
            found.text for content in contents for found in _documents_in(content) if found.text
        ]

    return list(map(texts, range(count)))


@settings(max_examples=25)
@given(
    st.lists(st.text("aé😀 ", max_size=30).map("w{}".format), min_size=1, max_size=40),
    st.integers(2, 5),
)
def test_every_document_is_in_one_share(tmp_path_factory, lines, count):
    folder = tmp_path_factory.mktemp("shares")
    text, records = "\n".join(lines), [{"text": line} for line in lines]
    files = {
        "a.txt": text.encode(),
        "b.txt": b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode(),
        "c.txt": text.encode("utf-16"),
        "d.txt.gz": gzip.compress(text.encode()),
        "e.jsonl": "\n".join(map(json.dumps, records)).encode(),
        "f.json": json.dumps(records).encode(),
        "array.jsonl": json.dumps(records, indent=1).encode(),
    }
    for name, content in files.items():
        (folder / name).write_bytes(content)
    (folder / "g").mkdir()
    for number, line in enumerate(lines):
        (folder / "g" / f"{number}.txt").write_text(line, encoding="utf-8")
    with tarfile.open(folder / "h.tar", "w") as archive:
        archive.add(folder / "g", "g")
    for source in [lines, *folder.iterdir()]:
        assert Counter(text for share in shares_of(source, count) for text in share) == Counter(
            lines
        )


@pytest.mark.parametrize("name", ["one.txt", "one.txt.gz"])
def test_an_endless_line_is_divided_between_words(tmp_path, monkeypatch, name):
    monkeypatch.setattr(rank_share, "LONGEST_LINE", 1000)
    monkeypatch.setattr(streams, "READ_BYTES", 1 << 16)
    words = [f"w{number}" for number in range(150_000)]
    (tmp_path / name).write_bytes(
        (gzip.compress if "gz" in name else bytes)(" ".join(words).encode())
    )
    shares = [" ".join(share).split() for share in shares_of(tmp_path / name, 3)]
    assert sorted(word for share in shares for word in share) == sorted(words)
    assert min(map(len, shares)) > 30_000


def test_a_long_record_stays_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(rank_share, "LONGEST_LINE", 1000)
    monkeypatch.setattr(streams, "READ_BYTES", 1 << 16)
    texts = [f"w{number} " * 3000 + "end" for number in range(3)]
    (tmp_path / "c.jsonl").write_text("\n".join(json.dumps({"text": text}) for text in texts))
    assert shares_of(tmp_path / "c.jsonl", 2) == [texts[:2], texts[2:]]


@pytest.mark.parametrize("end", [b"\n", b"\r\n"])
@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("c.txt", b"a b", b"\xff"),
        ("c.jsonl", b'{"text": "a b"}', b"{]"),
        ("c.jsonl", b'{"text": "a b"}', b'{"other": "a b"}'),
    ],
)
def test_an_errors_line_counts_from_the_start_of_the_file(tmp_path, name, good, bad, end):
    (tmp_path / name).write_bytes(end.join([good] * 90 + [bad] + [good] * 9))
    with pytest.raises(InputError, match=f"{name}:91"):
        shares_of(tmp_path / name, 3)


SPELLINGS = [
    *("CO₂", "CO2", "co₂", "H₂O", "H2O", "straße", "STRASSE", "strasse", "maße", "MASSE", "masse"),
    *("well-\nknown", "well", "known", "wellknown", "other"),
]


@settings(max_examples=60)
@given(
    st.lists(st.tuples(st.sampled_from(SPELLINGS), st.integers(1, 30)), min_size=3, max_size=12),
    st.integers(2, 3),
)
def test_the_ranks_spell_and_count_words_as_one_process_does(repeated, count):
    documents = [f"{word} " * times + "end end" for word, times in repeated]
    alone = read_corpus(documents, min_count=2)
    shares = on_ranks(count, lambda ranks: read_corpus(documents, min_count=2, ranks=ranks))
    for share in shares:
        assert share.vocabulary.words == alone.vocabulary.words
        assert (share.vocabulary.counts == alone.vocabulary.counts).all()
    tokens = np.concatenate([share.tokens for share in shares])
    assert (np.bincount(tokens) == alone.vocabulary.counts).all()


@pytest.mark.parametrize("count", [2, 5, 12])
def test_a_sum_and_a_decision_cost_a_rank_twice_their_size_at_most(count):
    def exchange(ranks):
        total = ranks.add(np.full(100_000, ranks.rank, np.uint8))
        sent_for_sum = ranks.bytes_sent
        decided = ranks.settle(ranks.rank, lambda values: np.full(100_000, sum(values), np.uint8))
        assert (total == sum(range(count))).all() and (decided == total).all()
        return sent_for_sum, ranks.bytes_sent - sent_for_sum

    assert np.max(on_ranks(count, exchange)) < 200_000


def test_ranks_that_disagree_take_the_first_ones_value_and_others_send_nothing():
    def agree(ranks):
        same = ranks.agreed(np.arange(10_000))
        return same.sum(), ranks.bytes_sent < 100, ranks.agreed(ranks.rank + 5)

    assert on_ranks(3, agree) == [(49_995_000, True, 5)] * 3


def test_the_common_text_has_every_document_with_its_marks_and_tags(texts, monkeypatch):
    monkeypatch.setattr(common_text, "RARE", 40)

    def documents(corpus, tags):
        rows = np.column_stack([corpus.tokens, corpus.marks, tags])
        return [document.tobytes() for document in np.split(rows, corpus.starts[1:-1])]

    def share(ranks):
        corpus = read_corpus([text.title() + "." for text in texts], ranks=ranks)
        tags = (corpus.tokens * 7 % 300).astype(np.uint16)
        resolved = Resolved.of(Settings(), len(corpus.tokens))
        wait = common_text.begin_sharing(corpus, tags, resolved, ranks)
        assert ranks.begin(lambda: ranks.gather(1))() == [1, 1, 1]
        return documents(corpus, tags), documents(*wait())

    shares, wholes = zip(*on_ranks(3, share), strict=True)
    assert wholes[0] == wholes[1] == wholes[2]
    assert Counter(wholes[0]) == Counter(document for share in shares for document in share)


@pytest.mark.parametrize("bytes_per_token", [0, 1e9], ids=["text", "contexts"])
def test_a_word_gets_the_senses_that_only_different_ranks_have_seen(
    texts, monkeypatch, bytes_per_token
):
    monkeypatch.setattr(common_text, "BYTES_PER_TOKEN", bytes_per_token)
    monkeypatch.setattr(uses, "POSITIONS_SENT", 3000)
    # The ranks take the documents in turn, so each of four has one theme.
    models, _ = train_on_ranks(4, texts, dim=24, topics=4)
    for model in models:
        senses = model.senses("bank", 3)
        themes = [{planted.theme_of(word) for word in sense.neighbors} for sense in senses]
        assert sorted(themes, key=min) == [{"money"}, {"river"}]
        assert [s.share for s in senses] == [s.share for s in models[0].senses("bank")]


@needs_mpi
def test_checks_of_the_corpus_see_all_shares(texts, tmp_path):
    (folder := tmp_path / "c").mkdir()
    for number in range(20):
        (folder / f"{number:02}.txt").write_text(" ".join(texts[:9]) + f" {number:02}")
    (folder / "00.txt").rename(folder / "00-1990.txt")
    line = "-m", "ntsg", "train", folder, "-o", tmp_path / "m", *SMALL
    done = launch(2, *line, "--fields", "{number}-{year}.txt")  # which one rank's files all fail
    assert done.returncode == 0, done.stderr


@needs_mpi
@pytest.mark.parametrize("ranks", [2, 3])
def test_ranks_with_unlike_shares_make_one_ordinary_model(texts, tmp_path, ranks):
    # By theme, so that no rank sees both senses of "bank"; and a word that is rare on every rank.
    ordered = [
        f"{text} north sea" * (n % 9 == 0) or text
        for theme in (0, 2, 3, 1)
        for n, text in enumerate(texts[theme::4])
    ]
    ordered = [
        f"{text} scarce" if number % 200 == 0 else text for number, text in enumerate(ordered)
    ]
    (tmp_path / "c.txt").write_text("\n".join(ordered))
    done = launch(
        ranks, "-m", "ntsg", "train", tmp_path / "c.txt", "--phrases", "-o", tmp_path / "m", *SMALL
    )
    assert done.returncode == 0 and done.stderr.count("wrote") == 1, done.stderr
    model, alone = (
        ntsg.load(tmp_path / "m", verify=True),
        ntsg.train(ordered, phrases=True, dim=4, epochs=1, progress=False),
    )
    assert model.words == alone.words and "north sea" in model.words
    assert (model.parts.vocabulary.counts == alone.parts.vocabulary.counts).all()
    senses = [
        {planted.theme_of(word) for word in sense.neighbors} for sense in model.senses("bank", 3)
    ]
    assert senses == [{"money"}, {"river"}]
    for theme in planted.THEMES:
        assert {planted.theme_of(word) for word, _ in model.most_similar(f"{theme}3", topn=5)} == {
            theme
        }
    assert (
        model.parts.topics.sizes.sum()
        == model.parts.vocabulary.free_counts @ model.parts.topics.topical
    )


SCRIPT = """
import os, sys, zlib, ntsg
from mpi4py import MPI
from ntsg.embedding.replicas import Replicas
from ntsg.io import checkpoints
corpus, folder, fault = sys.argv[1:]
checkpoints.SECONDS_BETWEEN_SAVES, checkpoints.GREATEST_SHARE_OF_TIME = 0, 1e9
advance, progress = Replicas.advance, []
def faulty(self, done, total):
    progress.append(100 * done // total)
    if MPI.COMM_WORLD.rank == 1 and done > 0.7 * total and fault != "none":
        os.kill(os.getpid(), 9) if fault == "kill" else 1 / 0
    advance(self, done, total)
Replicas.advance = faulty
quick = {"dim": 24, "threads": 1, "progress": False}
init = ntsg.train(corpus, model="skipgram", **quick) if folder == "init" else None
model = ntsg.train(corpus, model="ntsg", topics=4, mpi=True, init=init, **quick,
                   checkpoint=None if init else folder)
found = min(progress), zlib.crc32(model.vectors.tobytes()), len(model.senses("bank"))
os.write(1, b"%d %d %d\\n" % found)
"""


@needs_mpi
@pytest.mark.parametrize("fault", ["error", "kill"])
def test_a_fault_on_one_rank_ends_the_job_and_a_checkpoint_resumes_it(corpus_file, tmp_path, fault):
    failed = launch(2, "-c", SCRIPT, corpus_file, tmp_path, fault)
    assert failed.returncode and failed.stderr.count("ZeroDivisionError") == (fault == "error")
    resumed = launch(2, "-c", SCRIPT, corpus_file, tmp_path, "none")
    first, second = (list(map(int, line.split())) for line in resumed.stdout.splitlines())
    assert first[1:] == second[1:] and first[0] > 50 and first[2] == 2
    assert "differs in ranks" in launch(1, "-c", SCRIPT, corpus_file, tmp_path, "none").stderr


@needs_mpi
def test_ranks_can_train_further(corpus_file):
    first, second = (
        line.split()[1:]
        for line in launch(2, "-c", SCRIPT, corpus_file, "init", "none").stdout.splitlines()
    )
    assert first == second and first[1] == "2"


@needs_mpi
@pytest.mark.parametrize(
    ("text", "cause"), [(b"a b\n" * 99 + b"\xff\n", "not valid"), (b"a b", "too few documents")]
)
def test_bad_input_gets_one_message(tmp_path, text, cause):
    (tmp_path / "c.txt").write_bytes(text)
    failed = launch(2, "-m", "ntsg", "train", tmp_path / "c.txt", "-o", tmp_path / "m", *SMALL)
    (message,) = (line for line in failed.stderr.splitlines() if line.startswith("ntsg:"))
    assert failed.returncode and cause in message and not (tmp_path / "m").exists()


def tagged(path, texts):
    return list(ntsg.load(path, threads=1).tag_batch(texts))


def test_workers_of_joblib_map_one_model(model, model_file, texts, monkeypatch):
    from joblib import Parallel, delayed

    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(sys.path))
    parts = Parallel(n_jobs=2)(delayed(tagged)(model_file, texts[k : k + 50]) for k in (0, 50, 100))
    assert [tokens for part in parts for tokens in part] == list(model.tag_batch(texts[:150]))
