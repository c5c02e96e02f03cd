"""Examples that teach a classifier, the accuracy that is reported, and branches that are kept."""

import pickle
from dataclasses import replace

import numpy as np
import planted
import pytest
from definition_helpers import use
from hypothesis import given, settings
from hypothesis import strategies as st
from interface_helpers import ask_everything, assert_finite
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression

import ntsg
from ntsg.analysis.review import review
from ntsg.definitions.examples import Checked, Label
from ntsg.definitions.learning import logistic_regression
from ntsg.queries.senses import descendants
from ntsg.report.drafts import draft_of
from ntsg.report.page import report
from ntsg.report.passages import survey
from ntsg.senses.classifiers import NO_CLASSIFIER, softmax


def uses(theme, count, first=0):
    return [use(theme, seed) for seed in range(first, first + count)]


def tags(model, texts):
    return [
        next(t.name for t in each if t.text.lower() == "bank") for each in model.tag_batch(texts)
    ]


def definition_of(model):
    return model.parts.inventory.definition(int(model.token_ids("bank")[0]))


def probabilities(model, texts):
    return np.array(model.disambiguate_batch(["bank"] * len(texts), texts))


# The labels "common" and "rare" fall on money's uses at random, so only their shares can be learnt.
LABELS = {"common": uses("money", 24), "rare": uses("money", 6, 24), "river": uses("river", 10)}
OTHERS = uses("money", 40, 100) + uses("river", 10, 100) + uses("sport", 10, 100)


@pytest.fixture(scope="module")
def taught(model):
    return model.with_senses({"bank": LABELS})


@settings(max_examples=10)
@given(st.integers(0, 1000), st.integers(3, 5), st.integers(10, 200))
def test_the_regression_is_that_of_scikit_learn(seed, classes, count):
    random = np.random.default_rng(seed)
    features = (random.normal(size=(count, 20)) / 20**0.5).astype(np.float32)
    labels, weights = np.arange(count) % classes, random.uniform(0.5, 2, count)
    ours = logistic_regression(features, np.eye(classes)[labels] * weights[:, None], 5)
    theirs = LogisticRegression(C=5, fit_intercept=False, tol=1e-8).fit(features, labels, weights)
    assert_allclose(softmax(features @ ours.T), theirs.predict_proba(features), atol=0.01)


def test_trust_grows_with_the_examples_and_one_a_sense_earns_none(model):
    def trust(count):
        senses = {theme: uses(theme, count) for theme in ("money", "river")}
        return definition_of(model.with_senses({"bank": senses})).classifier.trust

    assert 0 == trust(1) < trust(3) < 0.5 < trust(20) < 1


def test_random_labels_teach_the_shares_and_none_of_these_stays(taught):
    found, inventory = probabilities(taught, OTHERS), taught.parts.inventory
    assert found[:40, 0].mean() == pytest.approx(0.8, abs=0.12)
    assert tags(taught, OTHERS[40:]) == ["river"] * 10 + [None] * 10
    plain = definition_of(taught)._replace(classifier=NO_CLASSIFIER)
    inventory = inventory.with_words({int(inventory.defined[0]): plain})
    by_prototypes = probabilities(ntsg.Model(replace(taught.parts, inventory=inventory)), OTHERS)
    assert_allclose(found.sum(axis=1), by_prototypes.sum(axis=1), atol=1e-5)
    assert np.abs(found - by_prototypes).max() > 0.02
    assert [sense.share for sense in taught.senses("bank")] == pytest.approx(
        [0.56, 0.14, 0.3], abs=0.1
    )


def test_every_query_agrees_with_the_classifier(model, taught):
    found = probabilities(taught, OTHERS)
    likeliest = np.c_[found, 1 - found.sum(axis=1)].argmax(axis=1)
    expected = [[*LABELS, None][sense] for sense in likeliest]
    assert tags(taught, OTHERS) == expected
    assert [row.name for row in ntsg.concordance(taught, OTHERS, "bank")] == expected
    mixed = taught.disambiguate_batch(["river1", "bank"], [OTHERS[45], OTHERS[0]])
    assert_allclose(mixed[0], model.disambiguate("river1", OTHERS[45]))
    assert_allclose(mixed[1], found[0], atol=1e-5)
    neighbors = taught.most_similar("bank", context=OTHERS[45], topn=3)
    assert {planted.theme_of(word) for word, _ in neighbors} == {"river"}
    assert_finite(ask_everything(taught, "bank", OTHERS[0]))
    fitted = model.with_senses({"bank": LABELS}, OTHERS)
    counts = [tags(fitted, OTHERS).count(name) / len(OTHERS) for name in LABELS]
    assert [sense.share for sense in fitted.senses("bank")] == pytest.approx(counts, abs=1e-3)


def test_a_classifier_survives_a_file_a_pickle_a_cut_and_new_names(taught, tmp_path):
    taught.save(tmp_path / "model")
    loaded = ntsg.load(tmp_path / "model")
    earlier_word = {"the": {"a": uses("music", 3), "b": uses("sport", 3)}}
    renamed = {"bank": {f"new {sense.name}": [sense] for sense in loaded.senses("bank")}}
    for other in (
        loaded,
        pickle.loads(pickle.dumps(taught)),
        loaded.with_senses(earlier_word, granularity="fine"),
        loaded.with_senses(renamed),
    ):
        assert_allclose(probabilities(other, OTHERS), probabilities(taught, OTHERS), atol=1e-5)
    assert LABELS["rare"][0][:20].encode() not in (tmp_path / "model").read_bytes()


def test_further_training_trains_the_classifier_again(taught):
    further = ntsg.train(uses("music", 300), init=taught, threads=1, progress=False)
    assert definition_of(further).classifier.trust > 0.7
    assert probabilities(further, OTHERS)[:40, 0].mean() == pytest.approx(0.8, abs=0.15)
    assert tags(further, OTHERS[40:50]) == ["river"] * 10


def test_corrections_alone_hold_and_do_not_overturn_the_kept_senses(model):
    hard = [" ".join(use("river", s).split()[:7] + use("money", s).split()[7:]) for s in range(30)]
    mine = model.with_senses({"bank": {"money": [0], "river": [1, *hard]}})
    assert tags(mine, hard) == ["river"] * 30
    assert tags(mine, OTHERS[:50]) == ["money"] * 40 + ["river"] * 10


def test_capitals_in_examples_count(model):
    def texts(word, first):
        return [f"Money1 {use('money', seed, word)}" for seed in range(first, first + 10)]

    mine = model.with_senses({"bank": {"name": texts("Bank", 0), "noun": texts("bank", 10)}})
    assert tags(mine, texts("Bank", 50) + texts("bank", 50)) == ["name"] * 10 + ["noun"] * 10


def test_only_random_examples_are_tested_and_never_on_themselves(model):
    (chosen,) = review(model, {"bank": LABELS})[1]
    assert chosen.validation is None and chosen.accuracy == {} and chosen.checked == 0
    # Each is also given as a chosen example, and one sense has no other.
    labels = LABELS | {"lone": uses("music", 1)}
    senses = {name: [*own, *map(Checked, own)] for name, own in labels.items()}
    (found,) = review(model, {"bank": senses})[1]
    overall, recall, precision = found.validation
    assert recall["river"] == precision["river"] == (10, 10) and recall["lone"] == (0, 1)
    assert recall["rare"].right <= 2 and overall.examples == 41
    low, high = overall.interval
    assert low < (0.8 * 30 + 10) / 41 < high < 0.95


def test_the_uses_to_check_are_a_random_sample_that_goes_on(model):
    senses = {"money": [0], "river": [1]}

    def offered(count):
        (found,) = review(model, {"bank": senses}, OTHERS, to_check=count)[1]
        return {passage.text for own in found.to_check.values() for passage in own}

    first, both = offered(5), offered(10)
    assert first == {"".join(row[:3]) for row in ntsg.concordance(model, OTHERS, "bank", sample=5)}
    senses["money"] += map(Checked, first)
    assert offered(5) == both - first


@pytest.fixture(scope="module")
def branched(model):
    """With the two senses of "bank" as the branches of one."""
    inventory = model.parts.inventory
    cuts = inventory.prototypes.cuts.copy()
    own = inventory.prototypes.words == model.token_ids("bank")[0]
    cuts[own] = cuts[own, 1:2] * np.array([0, 0, 1], np.int8)
    inventory = replace(inventory, prototypes=replace(inventory.prototypes, cuts=cuts))
    return ntsg.Model(replace(model.parts, inventory=inventory.cut("normal")))


def test_a_branch_is_kept_with_or_without_the_rest_of_its_sense(model, branched):
    (whole,) = branched.senses("bank")
    expected = probabilities(model, OTHERS)
    for river in (whole.subsenses[1], Label("0.1"), "0.1"):
        both = branched.with_senses({"bank": {"money": [whole], "river": [river]}})
        assert_allclose(probabilities(both, OTHERS), expected, atol=1e-5)
        assert [s[1:3] for s in both.senses("bank")] == [s[1:3] for s in whole.subsenses]
        alone = branched.with_senses({"bank": {"river": [river]}})
        assert tags(alone, OTHERS[39:41]) == [None, "river"]
    for senses, cause in [
        ({"a": [Label("0.2")]}, "sense 0 has 0.0, 0.1"),
        ({"a": [Label("0.1")], "b": [Label("0.1")]}, "kept already"),
        ({"a": [0], "b": whole.subsenses}, "all its branches"),
    ]:
        with pytest.raises(ValueError, match=cause):
            branched.with_senses({"bank": senses})


def test_a_concordance_of_a_subsense_shows_its_label_and_probability(model, branched):
    mixed = [" ".join(use("river", s).split()[:7] + use("money", s).split()[7:]) for s in range(30)]
    expected = ntsg.concordance(model, mixed, "bank", 1, sort="left")
    rows = ntsg.concordance(branched, mixed, "bank", "0.1", sort="left")
    assert {(row.sense, row.subsense, row.label) for row in rows} == {(0, "0.1", "0.1")}
    assert {row[3] for row in rows[:5].rows()} == {"0.1"}
    assert_allclose(*([row.probability for row in each] for each in (rows, expected)), atol=1e-5)
    assert min(row.probability for row in rows) < 0.9  # so that it differs from the parent's
    assert {row.label for row in ntsg.concordance(branched, mixed, "bank", 0)} == {"0"}


def test_branches_divide_their_senses_uses_in_every_listing(branched, tmp_path):
    corpus = OTHERS[:50]
    (found,) = survey(branched, ["bank"], corpus)
    (whole,) = found.senses
    assert [each.sense for each in whole.subsenses] == list(descendants(whole.sense))
    assert [(each.occurrences, each.share) for each in whole.subsenses] == [(40, 0.8), (10, 0.2)]
    for sense in ("0.1", whole.sense.subsenses[1]):
        rows = ntsg.concordance(branched, corpus, "bank", sense)
        assert ["".join(row[:3]) for row in rows] == corpus[40:]
    with pytest.raises(ValueError, match=r"it has 0, '0\.0', '0\.1'"):
        ntsg.concordance(branched, corpus, "bank", "0.2")
    report(branched, ["bank"], tmp_path / "page.html", corpus=corpus)
    (passage,) = whole.subsenses[1].passages
    for text in (draft_of(branched, [found]), (tmp_path / "page.html").read_text("utf-8")):
        assert "0.1" in text and passage.before in text
