"""What the tests of reading share."""

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

from ntsg.corpus import Corpus, read_corpus
from ntsg.settings import Reading
from ntsg.text import Tokenizer

seeded = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=80,
    suppress_health_check=list(HealthCheck),
)
tokenizers = st.just(Tokenizer()) | st.builds(
    Tokenizer, lowercase=st.booleans(), tokenized=st.booleans(), version=st.integers(1, 3)
)

_AWKWARD = (
    "aAiIJΣς1 \n\r\t-'’=½²ﬁŀİ😀𝐀क\u093f\u0301\u0307\u030c\u0338\u00ad\u200b\u200d\ufeff\xa0\x1c"
)
_JOINING = [
    *"aAsS1.,'’·_+#-\r \"(א😀🇩\u200d\xad\u0301",
    "'s",
    "D'",
    "¬\r",
    "\u202f",
    "++",
    "-\r",
    "-\n",
    "SS",
]
texts = st.text(st.sampled_from(_AWKWARD) | st.characters(codec="utf-8"), max_size=60) | st.lists(
    st.sampled_from(_JOINING), min_size=10, max_size=60
).map("".join)


def decoded(corpus: Corpus) -> list[list[str]]:
    words, starts = corpus.vocabulary.words, corpus.starts
    return [
        [words[token] for token in corpus.tokens[starts[i] : starts[i + 1]]]
        for i in range(len(starts) - 1)
    ]


def read_back(source, **reading) -> list[list[str]]:
    return decoded(read_corpus(source, reading=Reading(**reading), min_count=1))
