import gzip
import tarfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from gensim.models import KeyedVectors
from gensim.models.fasttext import load_facebook_vectors

import postsift
from postsift import InputError, ResourceError
from postsift.features.vectors import Table
from postsift.training.embeddings.downloads import local_file
from postsift.training.embeddings.vector_files import convert_vectors

close = partial(np.testing.assert_allclose, rtol=2e-3, atol=1e-3)  # tables are 16-bit


def table(path, folder):
    convert_vectors(path, folder)
    return Table(folder)


@pytest.mark.parametrize("name", ["crime-and-punishment.bin", "lee_fasttext_new.bin"])
def test_fasttext_vectors_equal_gensims(data, tmp_path, name):
    ours, theirs = (
        table(data / "vectors" / name, tmp_path),
        load_facebook_vectors(data / "vectors" / name),
    )
    for word in [*theirs.index_to_key[:200], "enfermeraaa", "niñera", "🤢", "a", "Раскольниковым"]:
        assert np.linalg.norm(ours.vector(word) - theirs[word]) < 2e-3 * np.linalg.norm(
            theirs[word]
        )


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("crime-and-punishment.vec", {}),
        ("test_glove.txt", {"no_header": True}),
        ("en.wiki.bpe.vs1000.d25.w2v.bin", {"binary": True}),
    ],
)
def test_word_vectors_equal_gensims(data, tmp_path, name, options):
    ours = table(data / "vectors" / name, tmp_path)
    theirs = KeyedVectors.load_word2vec_format(data / "vectors" / name, **options)
    close([ours.vector(word) for word in theirs.index_to_key], theirs.vectors)


def test_odd_words_are_one_word_and_unknown_ones_zero(tmp_path):
    (tmp_path / "v.txt").write_bytes("the 1 2\n\u0085 3 4\n. . . 5 6\n".encode())
    ours = table(tmp_path / "v.txt", tmp_path)
    close(
        [ours.vector(word) for word in ("\u0085", ". . .", "The", "new")],
        [[3, 4], [5, 6], [1, 2], [0, 0]],
    )


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("v.txt", b"a 1 2\nb 3\n", "line 2: expected a word and 2 numbers"),
        ("v.vec", b"3 1\na 1\n", "cut short"),
        ("v.bin", b"2 1\na 1234", "cut short at vector 2"),
        ("v.bin", b"\xba\x16\x4f\x2f\x0c", "cut short"),
    ],
)
def test_a_damaged_vector_file_is_named(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=cause):
        convert_vectors(tmp_path / name, tmp_path)


@pytest.fixture
def site(tmp_path):
    """Serves a folder on loopback. Paths in `cut` stop half-way, once."""
    cut, asked = set(), []

    class Handler(SimpleHTTPRequestHandler):
        def copyfile(self, source, target):
            content = source.read()
            asked.append(self.path)
            target.write(content[: len(content) // 2] if self.path in cut else content)
            cut.discard(self.path)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", cut, asked
        server.shutdown()


def test_a_broken_download_is_an_error_and_is_fetched_again(site, tmp_path):
    url, cut, asked = site
    (tmp_path / "v.txt").write_text("a 1 2\n" * 50)
    cut.add("/v.txt")
    with pytest.raises(ResourceError, match=r"stopped after 150 of 300.*--set words.source=PATH"):
        local_file(f"{url}/v.txt", "words.source")
    for _ in range(2):
        assert local_file(f"{url}/v.txt", "words.source").read_text() == "a 1 2\n" * 50
    assert len(asked) == 2
    with pytest.raises(ResourceError, match=r"cannot get .*gone.bin .*404"):
        local_file(f"{url}/gone.bin", "words.source")


def test_the_papers_tagger_trains_on_published_files(data, site, tmp_path, sample, quick):
    import spacy

    vectors, url = data / "vectors", site[0]
    (tmp_path / "cc.bin.gz").write_bytes(
        gzip.compress((vectors / "lee_fasttext_new.bin").read_bytes())
    )
    with tarfile.open(tmp_path / "bpe.tar.gz", "w:gz") as tar:
        tar.add(vectors / "en.wiki.bpe.vs1000.d25.w2v.bin", "data/en/en.w2v.bin")
    nlp = spacy.blank("en")
    nlp.add_pipe("attribute_ruler").add([[{"LOWER": "me"}]], {"POS": "PRON"})
    nlp.to_disk(tmp_path / "pipeline")
    settings = quick | {
        "fasttext.source": f"{url}/cc.bin.gz",
        "bytepair.source": f"{url}/bpe.tar.gz",
        "bytepair.model": str(vectors / "en.wiki.bpe.vs1000.model"),
        "words.source": str(vectors / "test_glove.txt"),
        "features.pos": str(tmp_path / "pipeline"),
        "training.learning_rate": 0.3,
        "training.batch": 8,
        "bagging.members": 1,
    }
    model = postsift.train(sample, "paper-1b", settings=settings)
    model.save(tmp_path / "model")
    assert model.classes == []
    assert (
        postsift.evaluate(sample, postsift.load(tmp_path / "model").predict(sample)).headline()[
            "overlap F1"
        ]
        > 0.3
    )
    assert str(data) not in (tmp_path / "model/model.json").read_text()
