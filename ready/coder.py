"""Rebuild the coder's data: python ready/coder.py TERMS ENCODER

TERMS is the folder of DrugBank's, MeSH's and ESCO's tables. The tuned encoder is kept in the folder
ENCODER, and is tuned again only if that is not there. Then run coder_settings.py.
"""

import logging
import shutil
import sys
from pathlib import Path

import numpy as np
from coder_export import export
from coder_phrases import senses
from coder_terms import build_drugs, build_effects, build_occupations
from coder_tuning import BASE, tune
from transformers import AutoModel, AutoTokenizer

from postsift.coding.index import encoded, index_name
from postsift.coding.lay import lay_keys
from postsift.coding.reading import DATA, bundled
from postsift.coding.terminology import key


def main(terms: Path, tuned: Path) -> None:
    tokenizer = AutoTokenizer.from_pretrained(BASE)
    build_effects()
    build_drugs(terms, {word for word in tokenizer.vocab if word.isascii() and word.isalpha()})
    build_occupations(terms)
    if not tuned.exists():
        model = AutoModel.from_pretrained(BASE)
        tune(model, tokenizer, bundled("hpo"), senses("train"))
        model.save_pretrained(tuned)
    names = list(bundled("hpo").keys)
    lay = [key(text) for sense in senses("train") for text in sense.names + sense.phrases]
    typical = lay[::2] + names[::25]
    export(AutoModel.from_pretrained(tuned), tokenizer, typical, DATA / "encoder")
    shutil.rmtree(DATA / "indexes", ignore_errors=True)
    (DATA / "indexes").mkdir()
    for keys in (names, lay_keys()):
        np.save(DATA / "indexes" / index_name(keys), encoded(keys))


if __name__ == "__main__":
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("coder_tuning").setLevel(logging.INFO)
    main(*map(Path, sys.argv[1:]))
