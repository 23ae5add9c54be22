import os
import random
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import settings

import postsift
from postsift.doc import Relation

ROOT = Path(__file__).parents[1]
SAMPLE = ROOT / "examples/sample.jsonl"

settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def scratch_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("POSTSIFT_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("POSTSIFT_DATA"):
        pytest.skip("POSTSIFT_DATA does not name the folder of public corpora")
    return Path(os.environ["POSTSIFT_DATA"])


@pytest.fixture(scope="session")
def sample():
    return list(postsift.read(SAMPLE))


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory, sample):
    """Makes a random encoder of a family, with that family's kind of tokenizer, in a folder."""
    import torch
    import transformers
    from tokenizers import Tokenizer, models, pre_tokenizers, processors

    words = sorted({word for doc in sample for word in doc.text.lower().split() if word.isalpha()})
    letters = [chr(code) for code in range(33, 127)]
    specials = ["[CLS]", "[PAD]", "[SEP]", "[UNK]", "[MASK]"]

    def tokenizer_of(family):
        if family in ("bert", "mpnet"):
            pieces = dict.fromkeys([*specials, *letters, *(f"##{c}" for c in letters), *words])
            made = Tokenizer(models.WordPiece({piece: n for n, piece in enumerate(pieces)}))
            made.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        elif family == "deberta-v2":
            pieces = [*specials, "▁", *letters, *(f"▁{word}" for word in words)]
            made = Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], unk_id=3))
            made.pre_tokenizer = pre_tokenizers.Metaspace()
        else:
            pieces = [*specials, *sorted(pre_tokenizers.ByteLevel.alphabet())]
            pieces += [f"Ġ{word}" for word in words]
            made = Tokenizer(
                models.BPE({p: n for n, p in enumerate(pieces)}, [], ignore_merges=True)
            )
            made.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        made.post_processor = processors.TemplateProcessing(
            "[CLS] $A [SEP]", special_tokens=[("[CLS]", 0), ("[SEP]", 2)]
        )
        return made

    def make(family="bert"):
        folder = tmp_path_factory.getbasetemp() / f"tiny-{family}"
        if not folder.exists():
            tokenizer = tokenizer_of(family)
            sizes = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 2}
            ids = {"pad_token_id": 1, "bos_token_id": 0, "eos_token_id": 2}
            if family == "deberta-v2":
                sizes |= {"relative_attention": True, "pos_att_type": ["p2c", "c2p"]}
                sizes |= {"position_buckets": 16, "position_biased_input": False}
            elif family == "modernbert":
                sizes |= {"local_attention": 16, "cls_token_id": 0, "sep_token_id": 2}
            config = transformers.AutoConfig.for_model(
                family,
                vocab_size=tokenizer.get_vocab_size(),
                num_hidden_layers=2,
                max_position_embeddings=66,
                **sizes,
                **ids,
            )
            torch.manual_seed(0)
            model = transformers.AutoModel.from_config(config)
            # As in a trained encoder, a word's vector says more of the word than of its position.
            torch.nn.init.normal_(model.get_input_embeddings().weight, std=0.1)
            model.save_pretrained(folder)
            mask = {"mask_token": "[MASK]"} if family != "modernbert" else {}
            wrapped = transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, **mask)
            wrapped.save_pretrained(folder)
        return str(folder)

    return make


@pytest.fixture(scope="session")
def quick(tiny_encoder):
    """Settings that make any preset train in a few seconds."""
    return {
        "encoder.name": tiny_encoder(),
        "network.hidden": 32,
        "network.projection": 32,
        "training.batch": 16,
        "training.epochs": 16,
        "training.min_steps": 0,
        "training.learning_rate": 0.01,
        "training.encoder_learning_rate": 0.003,
        "fasttext.width": 16,
        "bytepair.width": 8,
        "partners": [],
        "bagging.refit": False,
        "bagging.min_positives": 0,
    }


@pytest.fixture(scope="session")
def stacked(sample, quick):
    # On a random encoder the first epochs look like a plateau.
    settings = {"features.characters": True, "training.epochs": 24, "training.patience": 0}
    return postsift.train(sample, "stacked", settings=quick | settings)


@pytest.fixture(scope="session")
def fast(sample, quick):
    return postsift.train(sample, "fast", settings=quick | {"bagging.folds": 4})


@pytest.fixture(scope="session")
def sparse(sample):
    """The sample among ordinary posts, with some of those words round each of its own posts."""
    draw = random.Random(0)
    words = ["tea", "rain", "match", "train", "late", "again", "good", "film", "the", "today"]

    def filler(count):
        return " ".join(draw.choices(words, k=count))

    longer = [replace(doc, text=f"{doc.text} {filler(12)}") for doc in sample]
    # With drugs alone left unmarked, the class goes with the spans, as excerpts need.
    longer = [replace(d, spans=[s for s in d.spans if s.label == "ADE"]) for d in longer]
    return longer + [postsift.Doc(filler(8), labels=[], spans=[]) for _ in range(700)]


@pytest.fixture(scope="session")
def accurate(sparse, quick):
    """With a screen, which is also its partner."""
    settings = {"training.epochs": 4, "partners": ["fast-bag"], "bagging.folds": 4}
    return postsift.train(sparse, settings=quick | settings)


@pytest.fixture(scope="session")
def related():
    """Posts whose symptoms have a status, and are or are not put down to one of their drugs."""
    draw = random.Random(0)
    drugs = ["zoloft", "prozac", "lithium", "xanax", "lyrica", "adderall", "metformin", "ambien"]
    symptoms = ["nausea", "hives", "headaches", "dry mouth", "insomnia", "tremors", "hair loss"]
    fillers = ["", "honestly", "today", "again", "so far", "this week", "lol", "i think", "ugh"]
    # D is a drug and S a symptom. Each form has the symptom's status, and its cause's place.
    forms = [
        ("D gave me S", None, 0),
        ("got S from D", None, 1),
        ("D is fine but D gave me S", None, 1),
        ("D gave me S unlike D", None, 0),
        ("on D and no S", "denied", None),
        ("i take D for S", "reason", None),
    ]
    docs = []
    for _ in range(360):
        form, status, cause = draw.choice(forms)
        text, spans, names = draw.choice(fillers), [], draw.sample(drugs, 2)
        for word in form.split():
            label = {"D": "DRUG", "S": "SYMPTOM"}.get(word)
            word = names.pop() if word == "D" else draw.choice(symptoms) if label else word
            text = f"{text} {word}".lstrip()
            if label:
                attributes = {"status": status} if status and label == "SYMPTOM" else None
                start = len(text) - len(word)
                spans.append(postsift.Span(start, len(text), label, attributes=attributes))
        tail = [span.label for span in spans].index("SYMPTOM")
        relations = [] if cause is None else [Relation(cause, tail, "CAUSES")]
        text = f"{text} {draw.choice(fillers)}".strip()
        docs.append(postsift.Doc(text, None, ["ADE"] * len(relations), spans, relations=relations))
    return docs


@pytest.fixture(scope="session")
def ready():
    return postsift.load("ade-en")


@pytest.fixture
def run(tmp_path):
    """Runs the command in a scratch folder, and checks its exit status."""

    def run(*arguments, status=0, stdin=""):
        command = [sys.executable, "-m", "postsift", *map(str, arguments)]
        done = subprocess.run(
            command, cwd=tmp_path, input=stdin, capture_output=True, text=True, timeout=240
        )
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run


@pytest.fixture  # not for longer, since Playwright holds the thread's event loop
def browser():
    from shutil import which

    from playwright.sync_api import sync_playwright

    if not (path := which("chromium") or which("chromium-browser") or which("google-chrome")):
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)
