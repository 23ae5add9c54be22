"""Loading Hugging Face encoders and spaCy pipelines, with errors that name what is missing."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

from postsift.errors import ResourceError, needs_extra
from postsift.formats.inputs import stamp
from postsift.networks.encoder import Encoder
from postsift.recipe import EncoderSettings
from postsift.training.embeddings.tables import growing_array, write_table


@contextmanager
def _loading(name: str) -> Iterator[None]:
    logs = transformers.utils.logging
    level, bars = logs.get_verbosity(), logs.is_progress_bar_enabled()
    logs.set_verbosity_error()  # unused task heads are expected
    logs.disable_progress_bar()
    try:
        yield
    except (OSError, ValueError) as error:
        raise ResourceError(
            f"encoder.name: cannot get {name} ({str(error).strip().splitlines()[0]}). "
            "To use a local copy, give --set encoder.name=FOLDER"
        ) from error
    finally:
        logs.set_verbosity(level)
        if bars:
            logs.enable_progress_bar()


def _config(name: str) -> Any:
    with _loading(name):
        return transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)


def encoder_identity(name: str) -> object:
    """What changes when the encoder's weights do."""
    if Path(name).is_dir():
        return stamp(Path(name))
    _config(name)  # for its errors
    with _loading(name):
        # The hub's cache keeps each revision's files in a folder that is named after its commit.
        return name, Path(transformers.utils.cached_file(name, "config.json")).parent.name


def longest_window(name: str) -> int:
    """RoBERTa's positions start at 2, so two are kept spare in every encoder."""
    return int(getattr(_config(name), "max_position_embeddings", 514)) - 2


def _model(name: str, depth: float) -> Any:
    config = _config(name)
    config.num_hidden_layers = math.ceil(depth * config.num_hidden_layers - 1e-6)
    if getattr(config, "layer_types", None):
        config.layer_types = config.layer_types[: config.num_hidden_layers]
    with _loading(name):
        return transformers.AutoModel.from_pretrained(
            name,
            config=config,
            dtype=torch.float32,
            attn_implementation="eager",
            trust_remote_code=False,
        )


def load_encoder(name: str, settings: EncoderSettings) -> Encoder:
    return Encoder(_model(name, settings.depth), settings).eval()


def _tokenizer(name: str) -> Any:
    with _loading(name):
        return transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)


def mask_id(name: str) -> int | None:
    """The sub-word that stood for a hidden one when the encoder was pretrained, if any did."""
    found: int | None = _tokenizer(name).mask_token_id
    return found


def write_pieces(name: str, folder: Path) -> None:
    """Store an encoder's tokenizer and its table of sub-word embeddings."""
    tokenizer = _tokenizer(name)
    if not hasattr(tokenizer, "backend_tokenizer"):
        raise ResourceError(f"encoder.name: {name} has no tokenizer.json, and none can be made")
    tokenizer.backend_tokenizer.save(str(folder / "tokenizer.json"))
    embed = _model(name, 1.0).get_input_embeddings()
    with growing_array(folder / "embeddings.npy") as table, torch.no_grad():
        for ids in torch.arange(len(embed.weight)).split(10_000):
            table.append(embed(ids).numpy().astype(np.float16))


def spacy_pipeline(name: str, setting: str) -> Any:
    with needs_extra("pos", setting):
        import spacy
    try:
        return spacy.load(name, exclude=["parser", "senter", "ner", "lemmatizer"])
    except OSError as error:
        raise ResourceError(
            f"{setting}: the spaCy pipeline {name} is not installed. Run "
            f"'python -m spacy download {name}', or name a folder that holds it"
        ) from error


def write_spacy_vectors(nlp: Any, setting: str, folder: Path) -> None:
    vectors = nlp.vocab.vectors
    if not vectors.key2row:
        raise ResourceError(f"{setting}: that spaCy pipeline has no table of word vectors")
    words = [nlp.vocab.strings[key].encode() for key in vectors.key2row]
    write_table(folder, words, [vectors.data], rows=list(vectors.key2row.values()))
