"""How soon `ntsg explore` starts and answers: `python -m bench.explore [MODEL INDEX CORPUS]`.

By default it measures the UN speeches and writes the table in docs/explore.md. Given their model,
their index with the field `year`, and their folder, it only prints. Each time is the least of a few
runs, and each run has a new server, so that no answer comes from a cache.
"""

import re
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import ntsg
from bench import data, models
from bench.tables import publish, table
from bench.timings import duration
from ntsg.corpus import Reading

WORDS = ("security", "tank")
FIELDS = "{country}_{session}_{year}.txt"
REPEATS = 3
TYPING = 2  # seconds that a reader takes to enter the first word
COMMAND = (sys.executable, "-m", "ntsg")

Times = dict[tuple[str, str], list[float]]


@contextmanager
def timed(times: Times, job: str, word: str = "") -> Iterator[None]:
    start = time.perf_counter()
    yield
    times[job, word].append(time.perf_counter() - start)


def visit(model: Path, index: Path, draft: Path, times: Times) -> None:
    browser = build_opener(ProxyHandler({}), HTTPCookieProcessor())
    arguments = ["explore", model, index, "--no-browser", "--port", "0", "--draft", draft]

    def get(path: str, **query: object) -> str:
        return browser.open(f"{root}{path}?{urlencode(query)}").read().decode()

    def label(word: str, place: str, back: str) -> None:
        form = {"word": word, "place": place, "sense": "sense 0", "pick": "random", "back": back}
        browser.open(f"{root}/label", urlencode(form).encode()).read()

    start = time.perf_counter()
    with subprocess.Popen([*COMMAND, *arguments], stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().strip()
            root = address.partition("/?")[0]
            browser.open(address).read()
            times["start", ""].append(time.perf_counter() - start)
            time.sleep(TYPING)
            for word in WORDS:
                with timed(times, "its page", word):
                    page = get("/word", word=word, by="year")
                with timed(times, "then its chart by year", word):
                    get("/chart", word=word, by="year")
                with timed(times, "then all its senses' collocates", word):
                    for sense in range(page.count('data-load="/collocates')):
                        get("/collocates", word=word, sense=sense)
                with timed(times, "a page of concordance", word):
                    places = re.findall(r'data-place="(\d+)"', get("/uses", word=word))
                with timed(times, "the same, for one sense", word):
                    get("/uses", word=word, sense=1)
                with timed(times, "the same, sorted by the words to the left", word):
                    get("/uses", word=word, sort="left")
                offers = f"/label?word={word}"
                get("/label", word=word)
                with timed(times, "the first relabelling, with the next doubtful use", word):
                    label(word, places[0], offers)
                for place in places[1:39]:
                    label(word, place, "/")
                with timed(times, "the fortieth", word):
                    label(word, places[39], offers)
                with timed(times, "then the accuracy, from forty random uses", word):
                    get("/accuracy", word=word)
        finally:
            server.terminate()


def measure(model: Path, index: Path, corpus: Path) -> str:
    times: Times = defaultdict(list)
    for _ in range(REPEATS):
        with TemporaryDirectory() as folder:
            with timed(times, "reading"):
                output = Path(folder, "corpus.index")
                subprocess.run([*COMMAND, "index", model, corpus, "-o", output], check=True)
            visit(model, index, Path(folder, "draft.toml"), times)
    best = {key: duration(min(runs)) for key, runs in times.items()}
    loaded = ntsg.load(model)
    header = [f'"{word}", {len(ntsg.concordance(loaded, index, word)):,} uses' for word in WORDS]
    jobs = dict.fromkeys(job for job, word in times if word)
    rows = [[job, *(best[job, word] for word in WORDS)] for job in jobs]
    return (
        f"From an index, the first page arrives {best['start', '']} after the command is given. "
        f"`ntsg index` reads the speeches in {best['reading', '']}.\n\n{table(['', *header], rows)}"
    )


def main() -> None:
    if paths := list(map(Path, sys.argv[1:])):
        print(measure(*paths))
        return
    model, corpus = models.speeches_model(), data.speeches()
    with TemporaryDirectory() as folder:
        index = Path(folder, "speeches.index")
        ntsg.index(ntsg.load(model), corpus, reading=Reading(fields=FIELDS)).save(index)
        publish("explore.md", "explore", measure(model, index, corpus))


if __name__ == "__main__":
    main()
