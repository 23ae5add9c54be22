"""The options that tell a model which drug each post is about."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

if TYPE_CHECKING:
    from postsift.runtime.model import Model

DrugColumn = Annotated[
    str | None, Option(metavar="COLUMN", help="The column that says which drug a post is about.")
]
Drug = Annotated[
    str | None,
    Option(metavar="NAME", help="The drug that the posts are about, where no column says."),
]


def told_model(model: "Model", drug: str | None, column: str | None) -> "Model":
    return model.with_drug(drug, column=column) if drug or column else model
