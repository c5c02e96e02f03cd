import planted
import pytest

import ntsg

WORDMAP = "4\nBank 2\nc#1 0\nrare 3\nriver 1\n"
TASSIGN = "0:1 1:0 2:2 2:0 \n\n3:1 \n2:1 1:0 0:1 2:2 1:2 \n"


@pytest.fixture
def read(tmp_path):
    def read(wordmap=WORDMAP, tassign=TASSIGN, **settings):
        paths = tmp_path / "wordmap.txt", tmp_path / "final.tassign"
        for path, text in zip(paths, (wordmap, tassign), strict=True):
            path.write_bytes(text.encode())
        return ntsg.read_gibbslda(*paths, **{"min_count": 2, "progress": False} | settings)

    return read


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_tokens_keep_their_topics_under_the_new_ids(read, line_end):
    tagging = read(WORDMAP.replace("\n", line_end), TASSIGN.replace("\n", line_end))
    corpus = tagging.corpus
    assert corpus.vocabulary.words == ["Bank", "river", "c#1"]
    assert corpus.vocabulary.counts.tolist() == [4, 3, 2]
    assert corpus.tokens.tolist() == [2, 1, 0, 0, 0, 1, 2, 0, 1]
    assert tagging.tags.tolist() == [1, 0, 2, 0, 1, 0, 1, 2, 2]
    assert corpus.starts.tolist() == [0, 4, 9]
    assert tagging.topics.sizes.tolist() == [3, 3, 3]


def test_settings_apply(read):
    tagging = read(topics=7, alpha=0.3, min_count=1, stopwords=["river"])
    assert (tagging.topics.count, tagging.settings["alpha"]) == (7, 0.3)
    assert "rare" in tagging.corpus.vocabulary.words
    assert ((tagging.tags == 7) == (tagging.corpus.tokens == 1)).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"wordmap": TASSIGN}, "wordmap.txt:1: expected the number"),
        ({"wordmap": ""}, "wordmap.txt:1: "),
        ({"wordmap": "2\na 0\nb\n"}, "wordmap.txt:3: "),
        ({"wordmap": "2\na 0\nb 2\n"}, "wordmap.txt:3: "),
        ({"wordmap": "2\na 0\na 1\n"}, "wordmap.txt:3: .* repeats"),
        ({"wordmap": "2\na 0\nb 0\n"}, "wordmap.txt:3: .* repeats"),
        ({"wordmap": "3\na 0\nb 1\n"}, "promises 3 words but has 2"),
        ({"tassign": "0:1\n0:1 2:"}, "final.tassign:2: expected"),
        ({"tassign": "0:1\n0:-1"}, "final.tassign:2: expected"),
        ({"tassign": "0:1\n\n4:1"}, "final.tassign:3: word 4"),
        ({"tassign": "0:70000"}, "final.tassign:1: topic 70000"),
        ({"topics": 2}, "final.tassign:1: topic 2"),
        ({"tassign": ""}, "0 tokens"),
        ({"min_count": 5}, "lower min_count"),
    ],
)
def test_bad_files_are_named_by_line(read, change, message):
    with pytest.raises(ValueError, match=message):
        read(**change)


def test_a_model_trains_on_the_imported_topics(read, texts, tmp_path):
    ids = {word: i for i, word in enumerate(dict.fromkeys(" ".join(texts).split()))}
    wordmap = f"{len(ids)}\n" + "".join(f"{word} {ids[word]}\n" for word in sorted(ids))
    tassign = "\n".join(
        "".join(f"{ids[word]}:{number % 4} " for word in text.split())
        for number, text in enumerate(texts[:200])
    )
    read(wordmap, tassign, stopwords=planted.FUNCTION_WORDS).save(tmp_path / "tagging")
    model = ntsg.train(tmp_path / "tagging", dim=8, epochs=1, threads=1, progress=False)
    for topic, theme in enumerate(planted.THEMES):
        assert {planted.theme_of(w) for w, _ in model.topic_words(topic)} <= {theme, "bank"}
