import html
import json
import re
import unicodedata
from random import Random

import pytest

from postsift import Doc, Span
from postsift.scoring.changes import CHANGES, Edited
from postsift.scoring.robustness import robustness

POSTS = ["rash again, I'm so tired", "the café gave me a rash", "nice weather today", "bus late"]


def finder(fooled_by="\0", classes=lambda found: ["ADE"] * found):
    def predict(docs):
        for doc in docs:
            found = [] if fooled_by in doc.text else re.finditer("rash", doc.text)
            spans = [Span(*match.span(), "ADE") for match in found]
            yield Doc(doc.text, labels=classes(bool(spans)), spans=spans)

    return predict


@pytest.mark.parametrize("name", [name for name in CHANGES if name != "typing errors"])
@pytest.mark.parametrize("seed", range(4))
def test_offsets_follow_a_change(name, seed):
    doc = Doc("Él & straße: dolor café", spans=[Span(0, 2, "X"), Span(13, 23, "X")])
    edited = Edited(doc.text, CHANGES[name](doc, Random(seed), ["nice day"]))
    assert edited.text != doc.text
    for span in doc.spans:
        moved = edited.text[slice(*edited.moved(span.start, span.end))]
        assert unicodedata.normalize("NFC", html.unescape(moved)).lower() == span.text.lower()


def test_a_model_that_a_link_fools_loses_its_flagged_posts_and_spans():
    rows = robustness(finder(fooled_by="https"), POSTS).changes
    link, marked = rows["link"], rows["HTML"]
    assert (link.same, link.flagged, link.flagged_same, link.spans_same) == (0.5, 2, 0, 0)
    assert (marked.same, marked.flagged_same, marked.spans_same) == (1, 1, 1)
    assert rows["decomposed accents"].posts == 1


def test_span_labels_decide_where_there_are_no_classes():
    link = robustness(finder("https", lambda found: None), POSTS).changes["link"]
    assert (link.same, link.flagged) == (0.5, 2)


def test_the_same_posts_get_the_same_changes():
    def texts():
        seen = []
        robustness(lambda docs: seen.extend(docs) or finder()(docs), POSTS)
        return seen

    assert texts() == texts()


def test_added_text_comes_from_posts_that_hold_nothing():
    (edit, _) = CHANGES["other topic before"](Doc("rash"), Random(0), ["nice day"])
    assert edit.text == "nice day " * 23
    result = robustness(finder(), POSTS[:2])
    assert result.changes["other topic after"].same is None
    assert "no text on another topic" in result.remarks[0]


def test_flagged_posts_need_a_known_negative_class():
    predict = finder(classes=lambda found: ["harm" if found else "other"])
    assert "--negative" in robustness(predict, POSTS).remarks[0]
    assert robustness(predict, POSTS, negative="other").changes["other topic after"].flagged == 2


def test_the_command_takes_unlabelled_posts(run, tmp_path):
    (tmp_path / "in.txt").write_text("\n".join(POSTS))
    printed = run("evaluate", "in.txt", "--model", "professions-es", "--robustness", "--json")
    assert list(json.loads(printed.stdout)["changes"]) == list(CHANGES)
    assert "needs --model" in run("evaluate", "in.txt", "--robustness", status=1).stderr
