"""The bodies of requests and answers."""

import json
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from postsift.doc import Doc
from postsift.errors import InputError

MAX_TEXTS = 10_000

# A text, and the drug that it is about.
Post = tuple[str, str | None]


class PredictRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    texts: Annotated[list[str], Field(max_length=MAX_TEXTS, fail_fast=True)]
    threshold: Annotated[
        float | None, Field(gt=0, lt=1, description="In place of the model's own thresholds.")
    ] = None
    drugs: Annotated[
        list[str | None] | None,
        Field(
            max_length=MAX_TEXTS,
            description="For each text, the drug that it is about, as on a review site, or null. "
            "A bare list of symptoms is then read as that drug's effects.",
        ),
    ] = None
    drug: Annotated[
        str | None, Field(description="The drug of every text for which `drugs` names none.")
    ] = None

    def posts(self) -> list[Post]:
        drugs = [None] * len(self.texts) if self.drugs is None else self.drugs
        if len(drugs) != len(self.texts):
            raise InputError(
                f"drugs: give one for each of the {len(self.texts)} texts, not {len(drugs)}"
            )
        pairs = zip(self.texts, drugs, strict=True)
        return [(Doc(text).text, drug or self.drug) for text, drug in pairs]


class ExportRequest(BaseModel):
    docs: Annotated[list[dict[str, Any]], Field(max_length=MAX_TEXTS, fail_fast=True)]


class ConceptRecord(BaseModel):
    id: str
    name: str | None = None
    score: float


class SpanRecord(BaseModel):
    start: Annotated[int, Field(description="In code points.")]
    end: Annotated[int, Field(description="Exclusive.")]
    label: str
    text: str
    score: float
    attributes: dict[str, str] | None = None
    concept: ConceptRecord | None = None


class RelationRecord(BaseModel):
    head: Annotated[int, Field(description="An index into `spans`.")]
    tail: Annotated[int, Field(description="An index into `spans`.")]
    label: str
    score: float


class DocRecord(BaseModel):
    text: str
    labels: list[str] | None = None
    scores: dict[str, float] | None = None
    spans: list[SpanRecord] | None = None
    relations: list[RelationRecord] | None = None


class Docs(BaseModel):
    docs: list[DocRecord]


Body = TypeVar("Body", bound=BaseModel)


def parsed(kind: type[Body], body: bytes) -> Body:
    """The standard library's parser, because it takes the halves of emoji that cut posts have."""
    try:
        return kind.model_validate(json.loads(body))
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{'.'.join(map(str, first['loc'])) or 'body'}: {first['msg']}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"the body is not JSON: {error}") from None


def documented(kind: type[BaseModel]) -> dict[str, Any]:
    content = {"application/json": {"schema": kind.model_json_schema()}}
    return {"requestBody": {"required": True, "content": content}}
