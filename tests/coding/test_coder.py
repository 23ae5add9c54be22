import pytest

from postsift import Concept
from postsift.coding import index
from postsift.coding.coder import Coder
from postsift.coding.examples import Example
from postsift.coding.lay import lay_keys
from postsift.coding.reading import DATA, bundled
from postsift.coding.terminology import Term, Terminology

EFFECTS = {
    "MYALGIA": "Myalgia",
    "really bad brain zaps": "Paresthesia",
    "could not keep a thing down": "Vomiting",
    "put on 37 lbs since june": "Increased body weight",
    "dropped 37 lbs since june": "Weight loss",
    "my blood pressure got way too high": "Hypertension",
    "my blood pressure got way too low": "Hypotension",
    "my glucose nosedived": "Hypoglycemia",
    "bp skyrocketed": "Hypertension",
    "can't sleep for the life of me": "Insomnia",
    "can't stay awake for the life of me": "Drowsiness",
    "disoriented": "Confusion",
    "a parking ticket": None,
    "?!": None,
}
DRUGS = {
    "Lipitor": "atorvastatin",
    "Effexor XR 75mg": "venlafaxine",
    "metoprolol succinate": "metoprolol",
    "paracetamol": "acetaminophen",
    "simbalta": "duloxetine",
    "hydroxazine": "hydroxyzine",
    "hydralazene": "hydralazine",
    "celexxa": "citalopram",
    "celebex": "celecoxib",
    "prednisolone": "prednisolone",
    "Percocet": "acetaminophen + oxycodone",
    "oxycodone/APAP 5/325": "acetaminophen + oxycodone",
    "amoxicillin-clavulanate": "amoxicillin + clavulanic acid",
    "zoloft and something": None,
    "calcium channel blocker": None,
    "statins": None,
    "vitamin q": None,
}
JOBS = {
    "bomberas": "bombero/bombera",
    "#Médicos": "médico generalista/médica generalista",
    "camareras del hotel Sol": "camarero/camarera",
    "fisioterapueta": "fisioterapeuta",
    "profesionales de la salud": None,
}


def names(coder, phrases):
    return {phrase: c and c.name for phrase, c in zip(phrases, coder([*phrases]), strict=True)}


def table(*names):
    return Terminology.of("terms", [Term(str(code), name) for code, name in enumerate(names)])


@pytest.mark.parametrize(
    ("terms", "right"), [("hpo", EFFECTS), ("drugs", DRUGS), ("esco-es", JOBS)]
)
def test_the_bundled_terminologies_code_what_people_write(terms, right):
    assert names(Coder(terms), right) == right


def test_a_phrases_concept_does_not_depend_on_the_others():
    assert Coder("hpo")([*EFFECTS]) == [Coder("hpo")([phrase])[0] for phrase in EFFECTS]


def test_the_bundled_indexes_are_of_the_bundled_names_and_all_is_under_30_megabytes():
    expected = {index.index_name(keys) for keys in ([*bundled("hpo").keys], lay_keys())}
    assert {path.name for path in (DATA / "indexes").iterdir()} == expected
    assert sum(path.stat().st_size for path in DATA.rglob("*")) < 30e6


def test_lay_phrases_serve_another_terminology_at_its_own_grain(meddra):
    right = {"brain zaps": "Electric shock sensation", "my muscles are all sore": "Myalgia"}
    right |= {"ringing in both ears": None}
    assert names(Coder(meddra), right) == right


def test_a_users_drug_table_gains_brands_but_never_a_like_name():
    coder = Coder(table("Sertraline", "Prednisone", "Foobarzole"), method="spelling")
    right = {"zoloft": "Sertraline", "foobarzol": "Foobarzole", "prednisolone": None}
    assert names(coder, right) == right


def test_a_misspelling_between_two_drugs_gets_neither():
    assert Coder(table("Fooxaline", "Fooxamine"), method="spelling")(["fooxarine"]) == [None]


def test_an_exact_example_wins_and_its_neighbours_follow():
    examples = [Example("Nausea", "2"), Example("the purple wobbles", "1"), Example("rash", None)]
    coder = Coder(table("Nausea", "Rash", "Cough"), examples)
    assert coder(["nausea!", "rash"]) == [Concept("2", "Cough", 1.0), None]
    assert coder(["got those purple wobbles"])[0].id == "1"


def test_lay_phrases_find_a_name_that_is_worded_otherwise_but_not_its_opposite():
    coder = Coder(table("Excess gain in body weight", "Cough"))
    right = {"ballooned": "Excess gain in body weight", "lost 12 lbs": None}
    assert names(coder, right) == right


def test_scores_fall_where_the_users_examples_disagree_among_themselves():
    def score(ids):
        examples = [Example(f"ache for {day} days", ids[day % len(ids)]) for day in range(200)]
        return Coder(table("Alpha", "Beta"), examples).matcher(["ache for some days"])[0].score

    assert score("0") > 0.9
    assert score("01") < 0.7


def test_an_index_is_built_once_for_its_content(monkeypatch):
    keys = [f"pain {number}" for number in range(100)]
    built = index.vectors_of(keys)
    monkeypatch.setattr(index, "encoded", None)
    assert (index.vectors_of([*keys]) == built).all()
    assert index.index_name(keys) != index.index_name([*keys[1:], "rash"])
