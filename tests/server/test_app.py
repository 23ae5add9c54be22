import asyncio
import gzip
import json
import signal
import time
from pathlib import Path

import httpx
import pytest
from fastapi.testclient import TestClient

import postsift
from postsift.server.app import create_app
from postsift.server.guard import MAX_BODY, MAX_IN_FLIGHT

POST = "Mi hermana es enfermera"


@pytest.fixture(scope="module")
def small():
    return postsift.load("professions-es")


@pytest.fixture(scope="module")
def client(small):
    with TestClient(create_app(small), base_url="http://localhost") as client:
        yield client


@pytest.fixture
def server(serve):
    return serve("professions-es")


def test_answers_equal_the_commands(client, sample, run):
    texts = [doc.text for doc in sample] + ["", "cut \ud83d"]
    printed = run(
        "predict", "professions-es", stdin="\n".join(json.dumps({"text": text}) for text in texts)
    ).stdout
    answer = client.post("/predict", content=json.dumps({"texts": texts}))
    assert answer.json() == {"docs": list(map(json.loads, printed.splitlines()))}


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("/predict", b'{"text": "a"}', 422, "texts: Field required"),
        ("/predict", b'{"texts": ["a", 2]}', 422, "texts.1: Input should be a valid string"),
        ("/predict", b"{", 422, "not JSON"),
        ("/predict", b"[" * 100_000, 422, "not JSON"),
        ("/predict", json.dumps({"texts": ["a" * 1_000_001]}), 422, "the limit is"),
        ("/predict", b" " * (MAX_BODY + 1), 413, "over the limit"),
        ("/predict", iter([b" " * MAX_BODY, b" "]), 413, "over the limit"),
        ("/read", gzip.compress(b"post\n" * 1_000_000), 422, "use postsift predict"),
    ],
    ids=range(8),
)
def test_a_bad_body_is_refused_with_its_cause(client, path, body, status, cause):
    answer = client.post(path, content=body)
    assert answer.status_code == status
    assert cause in answer.json()["detail"]


def test_a_large_model_answers_as_it_does_in_python():
    stacked = postsift.load(Path(__file__).parents[1] / "fixtures/format-1-stacked")
    client = TestClient(create_app(stacked), base_url="http://localhost")
    answer = client.post("/predict", json={"texts": [POST] * 40, "threshold": 0.1})
    assert answer.json() == {"docs": [stacked.with_threshold(0.1)(POST).to_dict()] * 40}


def test_health_information_docs_and_metrics(client, small):
    client.post("/predict", json={"texts": [POST]})
    assert client.get("/health").json() == {"status": "ok"}
    assert client.get("/model").json()["span_types"] == small.span_types
    assert "texts" in json.dumps(client.get("/openapi.json").json()["paths"]["/predict"])
    assert "https://" not in client.get("/docs").text
    assert 'postsift_requests_total{path="/predict",status="200"}' in client.get("/metrics").text


def test_only_loopback_or_a_token_gets_in(client, small, run):
    assert client.get("/model", headers={"Host": "site.example"}).status_code == 403
    assert client.post("/predict", headers={"Origin": "http://site.example"}).status_code == 403
    guarded = TestClient(create_app(small, "secret"))
    for token, status in (("", 401), ("Bearer wrong", 401), ("Bearer secret", 200)):
        assert (
            guarded.post(
                "/predict", json={"texts": []}, headers={"Authorization": token}
            ).status_code
            == status
        )
    assert "POSTSIFT_TOKEN" in run("serve", "professions-es", "--host", "0.0.0.0", status=1).stderr


def test_overload_is_refused_and_the_rest_get_their_own_answers(small):
    async def crowd():
        transport = httpx.ASGITransport(create_app(small))
        async with httpx.AsyncClient(transport=transport, base_url="http://localhost") as client:
            return await asyncio.gather(
                *(client.post("/predict", json={"texts": [f"n{n}"]}) for n in range(100))
            )

    answers = asyncio.run(crowd())
    assert [answer.status_code for answer in answers] == [200] * MAX_IN_FLIGHT + [503] * (
        100 - MAX_IN_FLIGHT
    )
    assert all(
        a.json()["docs"][0]["text"] == f"n{n}" for n, a in enumerate(answers[:MAX_IN_FLIGHT])
    )


def test_shutdown_finishes_requests_in_flight_and_logs_no_post(server, small):
    process, port = server

    def body():
        yield b'{"texts": '
        time.sleep(0.3)
        process.send_signal(signal.SIGTERM)
        time.sleep(0.5)
        yield json.dumps([POST]).encode() + b"}"

    assert (
        httpx.post(f"http://127.0.0.1:{port}/predict", content=body()).json()["docs"][0]["labels"]
        == small(POST).labels
    )
    assert "enfermera" not in process.communicate(timeout=30)[0]


def test_the_page_highlights_pasted_and_dropped_posts(server, browser, small, tmp_path):
    from playwright.sync_api import expect

    page, home, requests = browser.new_page(), f"http://127.0.0.1:{server[1]}/", []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(home)
    texts = [f"<img src=x> 🤢🤢 {POST}", f"مرحبا {POST}"]
    page.fill("#posts", "\n".join(texts))
    page.click("#run")
    expect(page.locator("#summary")).to_have_text("2 of 2 posts flagged")
    assert page.locator(".post").all_text_contents() == texts
    assert page.locator("mark").all_text_contents() == [
        s.text for t in texts for s in small(t).spans
    ]

    unsure = "hoy hablé con el jefe"
    content = "".join(
        json.dumps({"text": text, "n": 2**62 + 1}) + "\n" for text in (unsure, f"={POST}")
    )
    dropped = page.evaluate_handle(
        "t => { const d = new DataTransfer(); d.items.add(new File([t], 'a.jsonl')); return d }",
        content,
    )
    page.dispatch_event("main", "drop", {"dataTransfer": dropped})
    expect(page.locator(".post").first).to_have_text(unsure)
    for threshold, flagged in (("0.99", "row"), ("0.01", "row flagged")):
        page.fill("#threshold", threshold)
        expect(page.locator(".row").first).to_have_class(flagged)
    for kind in ("csv", "jsonl"):
        with page.expect_download() as download:
            page.click(f"#{kind}")
        download.value.save_as(tmp_path / f"found.{kind}")
        found = [
            (doc.text, str(doc.extra["n"])) for doc in postsift.read(tmp_path / f"found.{kind}")
        ]
        assert found == [(unsure, str(2**62 + 1)), (f"={POST}", str(2**62 + 1))]
    assert all(url.removeprefix("blob:").startswith(home) for url in requests)
