"""Other programs' files of vectors, for `load`, `init` and the commands."""

import bz2
import gzip
import io
import lzma
import pickle
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal

import ntsg
from ntsg.errors import BadFileError, InputError
from ntsg.export import export

QUIET = {"epochs": 1, "threads": 1, "progress": False}
TEXT = "2 2\nété 1 -2.5\nb 3e-1 4\n".encode()
ROWS = np.array([[1, -2.5], [0.3, 4]], "<f4")
BINARY = b"2 2\n%b %b\nb %b\n" % ("été".encode(), *(row.tobytes() for row in ROWS))


def zipped(**members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


@pytest.fixture
def saved(tmp_path):
    def save(content):
        (tmp_path / "v").write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / "v"

    return save


AS_SAVED = {
    "text": TEXT,
    "no header": TEXT[4:],
    "no last line feed": TEXT[:-1],
    "windows": b"\xef\xbb\xbf" + TEXT.replace(b"\n", b" \r\n") + b"\r\n",
    "carriage returns": TEXT.replace(b"\n", b"\r"),
    "blank lines": b"\n" + TEXT.replace(b"\n", b"\n\n"),
    "utf-16": TEXT.decode().encode("utf-16"),
    "tabs": TEXT.replace(b" ", b"\t"),
    "gzip": gzip.compress(TEXT, mtime=0),
    "zip": zipped(**{"a/v.vec": TEXT, "__MACOSX/a/._v.vec": b"\0"}),
    "binary": BINARY,
    "binary without line feeds": BINARY.replace(b"\nb", b"b")[:-1],
    "zipped binary": zipped(v=BINARY),
    "header that omits the last row": b"1" + TEXT[1:],
    "blank word": b"3 2\n 7 8\n" + TEXT[4:],
    "blank word and no header": b"  7.5 8\n" + TEXT[4:],
    "row of zeros": b"3 2\nnone 0 -0.0\n" + TEXT[4:],
    "repeated word": TEXT[4:] + b"b 9 9\n",
}


@pytest.mark.parametrize("name", AS_SAVED)
def test_vectors_as_tools_save_them(saved, name):
    model = ntsg.load(saved(AS_SAVED[name]))
    assert model.words == ["été", "b"]
    assert_array_equal(model.vectors, ROWS)


@given(
    arrays("<f4", (3, 2), elements=st.floats(0.5, 1024, width=32)),
    st.lists(
        st.text("a1.é #\xa0", min_size=1).map(lambda w: f"x{w}y"),
        min_size=3,
        max_size=3,
        unique=True,
    ),
    st.booleans(),
)
def test_words_and_numbers_are_read_exactly(tmp_path_factory, rows, words, has_header):
    lines = [
        f"{word} {first!r} {second!r}"
        for word, (first, second) in zip(words, rows.tolist(), strict=True)
    ]
    path = tmp_path_factory.getbasetemp() / "drawn.vec"
    path.write_text("\n".join(["3 2"] * has_header + lines), encoding="utf-8")
    model = ntsg.load(path)
    assert model.words == words
    assert_array_equal(model.vectors, rows)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "first line"),
        (b"some prose here\n", "first line"),
        (TEXT[:-3], "lacks some of its 2 numbers"),
        (b"2 1" + TEXT[3:], "more than 1 numbers"),
        (b"3" + TEXT[1:], "should have 3 words"),
        (TEXT.replace(b"3e-1", b"0,3"), "'0,3'"),
        (BINARY[:-3], "ends within a vector"),
        (TEXT.replace(b"3e-1", b"nan"), "'b' is not finite"),
        (b"a 0 0\nb 0 0\n", "no word with a vector other than zeros"),
        (b"caf\xe9 1 2\n", "encoding="),
        (zipped(a=TEXT, b=TEXT), "2 files"),
        (zipped(a=TEXT)[:-9], "damaged"),
        ((793712314).to_bytes(4, "little") + bytes(99), "fastText model"),
    ],
)
def test_broken_vectors_are_refused_with_the_cause(saved, content, cause):
    with pytest.raises(InputError, match=cause):
        ntsg.load(saved(content))
    with pytest.raises(InputError, match=cause):
        ntsg.train(["a b"] * 9, init=saved(content), **QUIET)


@pytest.mark.parametrize("library", [gzip, bz2, lzma])
def test_damaged_compressed_vectors_are_refused(saved, library):
    content = library.compress(b"".join(b"w%d 1 %d\n" % (n, n) for n in range(5000)))
    for broken in (content[:-40], content[:60] + bytes(40) + content[100:]):
        with pytest.raises(BadFileError, match="cannot read word vectors"):
            ntsg.load(saved(broken))


def test_the_encoding_holds_unless_the_file_is_utf8(saved):
    for encoding in ("latin-1", "utf-8"):
        path = saved("café 1 2\ncafè 2 1\n".encode(encoding))
        assert ntsg.load(path, encoding="latin-1").words == ["café", "cafè"]
        further = ntsg.train(["café au lait"] * 9, init=path, encoding="latin-1", **QUIET)
        assert_array_equal(further["cafè"], [2, 1])
    cut = ("x" + "é" * 49).encode()[:98]  # as word2vec cuts a long word
    assert ntsg.load(saved(cut + b" 1 2\n")).words == ["x" + "é" * 48 + "\ufffd"]


def test_loaded_vectors_answer_as_their_model_does(model, tmp_path):
    loaded = ntsg.load(export(model, tmp_path / "v.vec")[0])
    loaded.save(tmp_path / "model")
    words, cosines = zip(*model.most_similar("bank"), strict=True)
    for each in (loaded, ntsg.load(tmp_path / "model"), pickle.loads(pickle.dumps(loaded))):
        for found in (each.most_similar("Bank"), each.most_similar_batch(["bank"])[0]):
            assert [word for word, _ in found] == list(words)
            assert_allclose([cosine for _, cosine in found], cosines, atol=1e-5)
        assert each.count("bank") == 0
        assert_allclose(
            each.document_vectors(["The BANK!"])[0], each[["the", "bank"]].mean(0), atol=1e-6
        )
        assert np.isfinite(each.document_vectors(["bank"], "blocks").data).all()
        with pytest.raises(InputError, match="static vectors alone"):
            each.most_similar("bank", "river1 bank")


def test_loaded_vectors_go_on_as_their_file_does(model, texts, tmp_path):
    path = export(model, tmp_path / "v.bin")[0]
    first, second = (ntsg.train(texts[:50], init=init, **QUIET) for init in (path, ntsg.load(path)))
    assert second.has_topics
    assert_array_equal(first.vectors, second.vectors)


@pytest.mark.parametrize("has_its_words", [True, False])
def test_a_key_with_underscores_is_the_phrase(saved, has_its_words):
    path = saved("the 1 2\nunited_states 2 1\n" + "united 1 3\nstates 3 1\n" * has_its_words)
    assert_array_equal(ntsg.load(path)["United States"], [2, 1])
    texts = ["the united states grew", "states are united"] * 9
    model = ntsg.train(texts, init=path, phrases=["united states"], **QUIET)
    assert "united states" in model.words and "united_states" not in model.words
    assert [token.text for token in model.tag("the united states")] == ["the", "united states"]
    assert_allclose(model["united_states"], [2, 1], atol=0.1)
