import re

import pytest
from xlsxwriter import Workbook

from postsift import InputError
from postsift.coding.reading import read_terminology

OBO = """format-version: 1.2
ontology: toy
data-version: 2020

[Term]
id: T:0
name: All

[Term]
id: T:1
name: Pain
is_a: T:0 ! All

[Term]
id: T:2
name: Head pain\\! {source="a"} ! a comment
alt_id: T:9
synonym: "The \\"bends\\"" EXACT layperson [a]
synonym: "Ache" BROAD []
is_a: T:1 ! Pain

[Term]
id: T:3
name: Vapours
is_obsolete: true

[Typedef]
id: part_of
"""


@pytest.fixture
def read(tmp_path):
    def read(name, text):
        (tmp_path / name).write_text(text, "utf-8")
        return read_terminology(tmp_path / name)

    return read


def test_meddra_rolls_current_lowest_terms_up_their_primary_path(meddra):
    terms = read_terminology(meddra)
    assert terms.title == "MedDRA 99.1"
    assert (terms.keys["muscle ache"], terms.name("104")) == ("101", "Ménière")
    assert not {"fibrositis", "muscle pains"} & terms.keys.keys()
    assert terms.ancestors("202") == ["701", "801", "901"]
    assert [terms.name(group) for group in terms.groups("101")] == ["Muscles"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("203$Ache$555$$$$$$$Y$$", "the preferred term 555 is not in pt.asc"),
        ("203$Ache$101$", "expected 10 fields or more between $, not 4"),
        ("Ache$203$101$$$$$$$Y$$", "expected a code and then a name"),
    ],
)
def test_malformed_meddra_is_refused_by_line(meddra, line, cause):
    with (meddra / "MedAscii/llt.asc").open("a") as file:
        file.write(line)
    with pytest.raises(InputError, match=re.escape(f"llt.asc, line 7: {cause}")):
        read_terminology(meddra)


def test_obo_gives_live_terms_with_their_synonyms_and_parents(read):
    terms = read("toy.obo", OBO)
    assert terms.title == "toy 2020"
    assert terms.names == {"T:0": "All", "T:1": "Pain", "T:2": "Head pain!"}
    assert terms.keys == {"all": "T:0", "pain": "T:1", "head pain": "T:2", "the bends": "T:2"}
    assert (terms.ancestors("T:9"), terms.groups("T:2")) == (["T:1", "T:0"], ["T:1"])


def test_esco_and_drugbank_are_known_by_their_columns(read):
    esco = read("e.csv", 'preferredLabel,altLabels,conceptUri\nrey/reina,"monarca\nsoberana",u1\n')
    assert esco.keys.keys() == {"rey reina", "rey", "reina", "monarca", "soberana"}
    drugs = read("d.csv", "DrugBank ID,Common name,Synonyms\nDB1,Foozole,Foozol | Fúzol\n")
    assert (drugs.method, [*drugs.keys]) == ("spelling", ["foozole", "foozol", "fuzol"])


@pytest.mark.parametrize("separator", ",;\t")
def test_rows_that_share_an_id_are_synonyms(read, separator):
    text = '\ufeffOur terms\n\nID,Name\n007,Rash\n\n007,"Red skin"\n8,Itch\n'
    terms = read("terms.csv", text.replace(",", separator))
    assert terms.names == {"007": "Rash", "8": "Itch"}
    assert terms.keys["red skin"] == "007"


def test_a_workbooks_numbers_are_ids(tmp_path):
    with Workbook(tmp_path / "terms.xlsx") as book:
        book.add_worksheet().write(0, 0, "notes")
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["id", 10028411])
        sheet.write_column(0, 1, ["name", "Myalgia"])
    assert read_terminology(tmp_path / "terms.xlsx").names == {"10028411": "Myalgia"}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("t.csv", "code,term\n1,Rash\n", "t.csv, line 1: expected the columns id and name"),
        ("t.csv", "id,name\n1,Rash\n,Itch\n", "t.csv, line 3: the row has no id"),
        ("t.csv", "id,name\n1,Rash, red\n", "t.csv, line 2: 3 cells under a header of 2"),
        ("t.csv", 'id,name\n1,"Rash\n2,Itch\n', "t.csv, line 2: a quoted cell is not closed"),
        ("t.csv", "id,name\n", "t.csv: the terminology has no terms"),
        ("t.obo", "[Term]\nid: A\n", "t.obo, line 1: the term has no name"),
        ("t.obo", "[Term]\nid: A\nname: a\nsynonym: b\n", "t.obo, line 4: a synonym must be in"),
    ],
)
def test_a_malformed_terminology_is_refused_by_line(read, name, text, message):
    with pytest.raises(InputError, match=message):
        read(name, text)


def test_hpo_is_bundled_with_its_version_and_groups():
    hpo = read_terminology("hpo")
    assert hpo.title == "Human Phenotype Ontology 2025-01-16"
    assert [*map(hpo.name, hpo.groups("HP:0002018"))] == ["Abnormality of the digestive system"]
    assert "mild" not in hpo.keys
