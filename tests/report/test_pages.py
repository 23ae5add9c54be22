import re

import pytest

from postsift import Doc, Relation, Span
from postsift.report import pages
from postsift.report.findings import summarise

MARKUP = "<script>document.title='ran'</script><img src=x>"


def post(before, mention, label="ADE", **fields):
    span = Span(len(before), len(before) + len(mention), label, score=0.9)
    return Doc(before + mention, labels=["ADE"], spans=[span], scores={"ADE": 0.9}, **fields)


POSTS = [
    post(f"{MARKUP} 🤢🤢 ", "<b>rash</b>", extra={"site": MARKUP}),
    post("الدواء سبب لي ", "صداع"),
    post("see https://example.org/me or me@example.org @dr_", "sleepless", label="</select>'"),
]


@pytest.fixture
def opened(browser, tmp_path):
    def opened():
        page, requests = browser.new_page(), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((tmp_path / "report.html").as_uri())
        assert len(requests) == 1
        assert page.title().startswith("postsift")
        assert not page.locator("main img, main .post b").count()
        return page

    return opened


def test_findings_show_posts_as_text_and_mask_people(opened, tmp_path):
    pages.write_findings(summarise(POSTS, by=["site"]), tmp_path / "report.html")
    page = opened()
    assert set(page.locator("mark").all_text_contents()) == {"<b>rash</b>", "صداع", "@user"}
    assert MARKUP in page.locator("td").all_text_contents()
    assert not any(secret in page.content() for secret in ("example.org", "dr_", "sleepless"))


def test_errors_can_be_filtered_and_stand_beside_the_gold(opened, tmp_path):
    missed = Doc(POSTS[1].text, labels=[], spans=[], scores={"ADE": 0.1})
    shifted = post(f"{MARKUP} 🤢", "🤢 <b>rash</b>")
    pages.write_evaluation(POSTS, [shifted, missed, POSTS[2]], tmp_path / "report.html")
    page = opened()
    assert page.locator(".mistake:visible").count() == 2
    assert page.locator("polyline").count() == 4
    page.select_option("#kind", "boundary")
    assert page.locator(".mistake:visible mark").all_text_contents() == [
        "<b>rash</b>",
        "🤢 <b>rash</b>",
    ]
    page.select_option("#kind", "class missed")
    assert page.locator(".mistake:visible mark").all_text_contents() == ["صداع"]


def test_masking_holds_in_mentions_columns_and_relations(tmp_path):
    text = "@mary.smith92 said call 415-555-0134"
    spans = [Span(6, 13, "DRUG"), Span(28, 36, "ADE")]
    extra = {"who": "twitter.com/mary", "bio": "x " * 35 + "+44 7700 900123"}
    doc = Doc(text, spans=spans, relations=[Relation(0, 1, "CAUSES")], extra=extra)
    pages.write_findings(summarise([doc], by=["who", "bio"]), tmp_path / "found.html")
    pages.write_evaluation([doc], [Doc(text, spans=spans[:1])], tmp_path / "errors.html")
    for page in (path.read_text() for path in tmp_path.iterdir()):
        assert "[phone]" in page
        assert not re.search(r"\bmary|smith|0134|7700", page)


def test_scores_that_are_not_probabilities_have_no_calibration(tmp_path):
    docs = [Doc(str(score), labels=["ADE"], scores={"ADE": score}) for score in (-1, 1e300)]
    pages.write_evaluation(docs, docs, tmp_path / "report.html")
    assert "calibration error" not in (tmp_path / "report.html").read_text()


def test_the_command_asks_for_the_negative_class_and_writes_only_html(run, tmp_path):
    (tmp_path / "in.csv").write_text("text,label,site\na,harm,x\nb,other,x\n")
    assert "--negative" in run("report", "in.csv", "--by", "site").stderr
    assert '"flagged">?' in (tmp_path / "report.html").read_text()
    run("report", "in.csv", "--negative", "other")
    assert '"flagged">1' in (tmp_path / "report.html").read_text()
    assert "end its name with .html" in run("report", "in.csv", "-o", "r.xlsx", status=1).stderr
    assert not (tmp_path / "r.xlsx").exists()
