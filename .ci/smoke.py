"""Uses an installed ntsg from end to end. The argument is the back end to expect: c or numba."""

import subprocess
import sys
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

import ntsg
from ntsg.cli.sample import wikipedia_articles

CHECKOUT = Path(__file__).resolve().parents[1]


def command(*arguments: str, folder: str) -> str:
    line = [sys.executable, "-m", "ntsg", *arguments]
    return subprocess.check_output(line, cwd=folder, encoding="utf-8")


def main(backend: str) -> None:
    sys.path.append(str(CHECKOUT / "tests"))
    import planted

    assert Path(ntsg.__file__).resolve().parent != CHECKOUT / "ntsg", "this is the checkout"
    for name in ("py.typed", "backends/_kernels.pyi", "backends/_interner.pyi"):
        assert files("ntsg").joinpath(name).is_file(), f"{name} was not installed"
    assert len(list(wikipedia_articles())) > 100

    texts = planted.documents()
    model = ntsg.train(texts, dim=24, topics=4, epochs=5, threads=1, progress=False)
    assert model.backend.name.partition("-")[0] == backend, model.backend.name
    for theme in planted.BANK:
        context = " ".join(["bank", *planted.theme_words(theme)[:10]])
        [(nearest, _)] = model.most_similar("bank", context=context, topn=1)
        assert planted.theme_of(nearest) == theme, (theme, nearest)

    with TemporaryDirectory() as folder:
        model.save(Path(folder, "model.ntsg"))
        Path(folder, "corpus.txt").write_text("\n".join(texts), encoding="utf-8")
        assert model.backend.name in command("info", "model.ntsg", folder=folder)
        command(
            "report", "model.ntsg", "bank", "--corpus", "corpus.txt", "-o", "a.html", folder=folder
        )
        assert "<svg" in Path(folder, "a.html").read_text(encoding="utf-8")
    print(f"ntsg {ntsg.__version__} works on Python {sys.version.split()[0]}: {model.backend.name}")


if __name__ == "__main__":
    main(sys.argv[1])
