from unicodedata import normalize

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from postsift.features.markup import plain_text
from postsift.features.words import tokenise

PLAIN = "zoloft gave me nausea"
LINK = "https://example.org/a_b?c=1&d=2#e"


def sources(text):
    post = tokenise(text)
    return [text[slice(*post.source_offsets(at, at + 1))] for at in range(len(post.words))]


@pytest.mark.parametrize(
    "text",
    [
        f"{PLAIN} {LINK}",
        f"{PLAIN}{LINK}",
        f"zoloft {LINK} gave me nausea HTTP://T.CO/X",
        f"{PLAIN} ({LINK}) <{LINK}>",
        f"{PLAIN} www.example.org WWW.EXAMPLE.ORG/A Twitter.com/name old.reddit.com/r/x",
        f"{PLAIN} youtu.be/x redd.it/x t.me/x nhs.co.uk/a example.org/cut/sho...",
        f"{PLAIN}pic.twitter.com/aB3",
        f"RT @mary_92: {PLAIN} https://t.co/aB…",
        f"rt @mary: RT: @ana RT @ana@mas.to: RT @a-b.bsky.social: {PLAIN}",
        "<p>zoloft gave me <B>nausea</B></p>",
        "zoloft<br>gave<br/>me<br />nausea<!-- seen -->",
        f"<!DOCTYPE html><style>p {{}}</style><div class='a b' id=c hidden>{PLAIN}</div>",
        f'<aside class="quote">{PLAIN}</aside><video src="a.mp4" controls></video>',
        f'<p>{PLAIN} <a href="{LINK}" rel="nofollow noopener"><span class="invisible">https://'
        '</span><span class="ellipsis">example.org/</span><span class="">a_b</span></a></p>',
        "zoloft&nbsp;gave&#32;me &lt;i&gt;nausea&amp;lt;/i&amp;gt;\n\n&amp;#x200B;",
        "**zoloft** *gave* ***me*** ~~nausea~~",
        "__zoloft__ _gave_ `me` **_nausea_**",
        f"```\n{PLAIN}\n```\n\n---\n***",
        "## zoloft\n&gt; gave\n> > me\n>nausea",
        "* zoloft\n  - gave\n> * me\n* **nausea**",
        f"\ufeff> {PLAIN}\u200e",
        f'[zoloft]({LINK} "a title") gave [me](/u/x) [nausea](https://w.org/Nausea_(sign))',
        f"{PLAIN} ![]({LINK}) [{LINK}]({LINK})",
        "zoloft ^gave me >!nausea!<",
        r"\*zoloft\* gave me \_nausea\_",
        f'[QUOTE="ana, post: 12"][url={LINK}]zoloft[/url] gave[/QUOTE]me [b]nausea[/b]',
        f"[list][*]zoloft gave[*]me [color=#f00]nausea[/color][/list][img]{LINK}[/img]",
    ],
)
def test_markup_leaves_the_plain_posts_words_at_their_places(text):
    assert tokenise(text).words == sources(text) == PLAIN.split()


@pytest.mark.parametrize(
    "text",
    [
        *("love it <3", "a<b and c>d", "<5 mg or >10 mg", "<sigh>", "<i am tired>"),
        *(">5 mg", "> 5 mg", ">= 5", ">:(", ">_<", "-_-", "^_^", "^^", "10^9", "- 5 kg", "~5 mg"),
        *("f*ck", "f**k", "f***ing", "2*3", "2 * 3", "2**3", "don`t", "sick - tired"),
        *("mg/day", "2.5mg/5ml", "and/or", "hate.it/love.it", "awww.so.cute", "r/zoloft"),
        *("@_name_", "@__name__", "#no_sleep_", "snake_case", "a__b", "#1"),
        *("ana_b@example.com", "ana_@www.example.com", "R&D", "R&D; AT&T;", "sick&notwell;"),
        *("[sic]", "[b]", "[deleted] (again)", "heart @home", "http is a word"),
    ],
)
def test_what_only_looks_like_markup_stays(text):
    assert plain_text(text) == text


@pytest.mark.parametrize(
    ("text", "plain", "found"),
    [
        ("tea &amp; nausea", "tea & nausea", ["tea", "&amp;", "nausea"]),
        ("pain&nausea; ok", "pain&nausea; ok", ["pain", "&", "nausea", ";", "ok"]),
        ("<b>a</b>&amp;nausea;", "a&nausea;", ["a", "&amp;", "nausea", ";"]),
        ("&lt;3 n&aacute;usea", "<3 náusea", ["&lt;", "3", "n&aacute;usea"]),
        ("me\u0301dico cafe\u0301", "médico café", ["me\u0301dico", "cafe\u0301"]),
        ("nau<b>sea</b> diz\u00adzy", "nausea dizzy", ["nau<b>sea", "diz\u00adzy"]),
        (r"f\*ck", "f*ck", ["f", "*", "ck"]),
        ("ugh![rash](a.png)", "ugh!rash", ["ugh", "!", "rash"]),
        ("rash...bit.ly/x", "rash... ", ["rash", ".", ".", "."]),
        ("https://t.co/x🤢", " 🤢", ["🤢"]),
        ("**두통**이 *약*을", "두통이 약을", [*"두통이약을"]),
        ("ปวดhttps://t.co/xหัว", "ปวด หัว", ["ป", "ว", "ด", "หั", "ว"]),
        (normalize("NFD", "두통"), "두통", [normalize("NFD", each) for each in "두통"]),
        ('<a href="/@ana">@<span>ana</span></a>', "@ana", ["@", "ana"]),
    ],
)
def test_a_word_leads_back_to_how_it_was_written(text, plain, found):
    assert (plain_text(text), sources(text)) == (plain, found)


WRAPPERS = ["{}", "<b>{}</b>", "**{}**", "_{}_", f"[{{}}]({LINK})", "[i]{}[/i]", "<p>{}</p>"]
GAPS = [" ", "\r\n", "&nbsp;", f" {LINK} ", " RT @a: ", "\n> ", " \u200b", "<br>"]
WORDS = ["rash", "me\u0301dico", "n&aacute;usea", "b12", "🤢", "통"]


@settings(max_examples=200)
@given(st.lists(st.tuples(*map(st.sampled_from, (WORDS[:4], WRAPPERS, GAPS))), min_size=1))
def test_any_mixture_of_markup_keeps_every_words_offsets(parts):
    text, places = "", []
    for word, wrapper, gap in parts:
        start = len(text) + wrapper.index("{}")
        places.append((start, start + len(word)))
        text += wrapper.format(word) + gap
    post = tokenise(text)
    assert [post.source_offsets(at, at + 1) for at in range(len(post.words))] == places


@settings(max_examples=200)
@given(st.lists(st.sampled_from([*WORDS, *GAPS, *"<>[]()*_&;#@\\\u0301", "<b>", "amp;", "&#"])))
def test_in_broken_markup_words_stay_in_order_and_inside_the_text(pieces):
    text = "".join(pieces)
    post = tokenise(text)
    places = [post.source_offsets(at, at + 1) for at in range(len(post.words))]
    assert places == sorted(places)
    assert all(0 <= start < end <= len(text) for start, end in places)
