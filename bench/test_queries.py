"""Queries on the four-part Wikipedia model, beside gensim on the same vectors."""

import subprocess
import sys
from itertools import islice

import pytest

import ntsg
from bench import data, models

SENTENCE = "they moored the boat by the bank of the river"
BATCH, ARTICLES = 512, 100


@pytest.fixture(scope="module")
def model():
    return ntsg.load(models.wikipedia_model())


@pytest.fixture(scope="module")
def keyed(model):
    return model.to_gensim()


@pytest.fixture(scope="module")
def texts():
    with data.wikipedia_part(2).open(encoding="utf-8") as lines:
        articles = list(islice(lines, ARTICLES))
    sentences = [sentence for article in articles for sentence in article.split(". ")]
    return {f"{ARTICLES} articles": articles, "5,000 sentences": sentences[:5000]}


@pytest.mark.parametrize("who", ["gensim", "plain", "gensim, few", "in context", "batch"])
def test_neighbors(often, record, model, keyed, who):
    words, searched = model.words[1000 : 1000 + BATCH], model.parts.constants.searched_words
    name, count, query = {
        "gensim": ("gensim's `most_similar`", 1, lambda: keyed.most_similar("bank")),
        "gensim, few": (
            "gensim's, with no context",
            1,
            lambda: keyed.most_similar("bank", restrict_vocab=searched),
        ),
        "plain": ("`most_similar`", 1, lambda: model.most_similar("bank")),
        "in context": (
            "`most_similar` in context",
            1,
            lambda: model.most_similar("bank", SENTENCE),
        ),
        "batch": (
            "`most_similar_batch` in context",
            BATCH,
            lambda: model.most_similar_batch(words, [SENTENCE] * BATCH),
        ),
    }[who]
    seconds = often(query, rounds=100 if count == 1 else 3) / count
    among = "all" if who in ("gensim", "plain") else f"{searched:,}"
    record("queries", f"a query among {among} words", name, seconds, peer="gensim" in who)


@pytest.mark.parametrize("who", ["gensim", "mean", "arrays", "tag", "blocks"])
@pytest.mark.parametrize("size", [0, 1])
def test_texts(often, record, model, keyed, texts, size, who):
    from gensim.utils import tokenize

    job, documents = list(texts.items())[size]
    name, query = {
        "gensim": (
            "gensim's `tokenize` and `get_mean_vector`",
            lambda: [keyed.get_mean_vector([*tokenize(d, lower=True), "the"]) for d in documents],
        ),
        "mean": ("`document_vectors`", lambda: model.document_vectors(documents)),
        "arrays": ("`tag_arrays`", lambda: len(model.tag_arrays(documents)["word"])),
        "tag": ("`tag_batch`", lambda: sum(map(len, model.tag_batch(documents)))),
        "blocks": (
            "`document_vectors`, blocks",
            lambda: model.document_vectors(documents, "blocks"),
        ),
    }[who]
    record("queries", job, name, often(query), peer=who == "gensim")


@pytest.mark.parametrize("query", ["vector", "disambiguate", "topic_posterior", "senses", "tag"])
def test_single_queries(often, record, model, query):
    arguments = {"senses": ["bank"], "tag": [SENTENCE]}.get(query, ["bank", SENTENCE])
    seconds = often(lambda: getattr(model, query)(*arguments), rounds=100)
    record("queries", "one query", f"`{query}`", seconds)


def test_defining(often, record, model):
    senses = {"bank": {"river": [SENTENCE], "money": ["the bank raised its rates"]}}
    record("queries", "one query", "`with_senses`", often(lambda: model.with_senses(senses)))


@pytest.mark.parametrize("make", [models.wikipedia_model, models.pseudoword_model])
def test_load(often, record, make):
    file = make()
    size = f"{file.stat().st_size / 1e6:.0f} MB"
    record("queries", "`load`", size, often(lambda: ntsg.load(file), rounds=20))


@pytest.mark.parametrize(
    "command",
    [
        "similar MODEL bank --context river",
        "senses MODEL bank",
        "define MODEL --granularity fine -o out.ntsg",
        "topics MODEL",
        "info MODEL",
        "tag MODEL ARTICLES",
        "embed MODEL ARTICLES -o out.npy --force",
        "eval MODEL scws SCWS",
        "export MODEL -o out.bin --force",
        "plot MODEL bank -o out.png",
        "report MODEL bank plant --corpus ARTICLES -o out.html",
        "compare MODEL ARTICLES OTHERS --by file",
        "train ARTICLES -o out.ntsg",
        "train ARTICLES --phrases -o out.ntsg",
        "train ARTICLES --init MODEL -o out.ntsg",
        "demo",
    ],
)
def test_commands(often, record, texts, tmp_path, command):
    articles = tmp_path / "articles.txt"
    articles.write_text("".join(next(iter(texts.values()))), encoding="utf-8")
    paths = {
        "MODEL": models.wikipedia_model(),
        "ARTICLES": articles,
        "OTHERS": data.articles(3, 0, ARTICLES),
        "SCWS": data.data_path("scws"),
    }
    line = [sys.executable, "-m", "ntsg", *(paths.get(word, word) for word in command.split())]

    def run():
        subprocess.run(line, cwd=tmp_path, check=True, capture_output=True)

    record("commands", "", f"`ntsg {command}`", often(run, rounds=7 if "similar" in command else 1))
