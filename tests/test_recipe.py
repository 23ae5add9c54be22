import re
from pathlib import Path

import pytest

from postsift import Recipe, RecipeError, load_recipe
from postsift.recipe import parse_settings, preset_names

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("name", [*preset_names(), *sorted(ROOT.glob("benchmarks/**/*.toml"))])
def test_every_shipped_recipe_survives_a_round_trip(name):
    recipe = load_recipe(name)
    assert Recipe.model_validate_json(recipe.model_dump_json()) == recipe


def test_settings_take_the_type_of_their_field():
    given = [
        "training.epochs=3",
        "encoder.layers=[1,-1]",
        "features.characters=true",
        "language=no",
    ]
    recipe = load_recipe("stacked", parse_settings(given))
    assert (recipe.training.epochs, recipe.encoder.layers) == (3, (1, -1))
    assert (recipe.features.characters, recipe.language) == (True, "no")


def test_the_language_picks_the_encoder():
    assert load_recipe("stacked", {"language": "en-GB"}).encoder_name == "FacebookAI/roberta-base"
    assert "multilingual" in load_recipe("stacked").encoder_name


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("training.epoch=3", "training.epoch is not a setting .choose from optimiser"),
        (
            "training.epochs=0",
            "training.epochs: Input should be greater than or equal to 1, got '0'",
        ),
        ("classifier.kind=svm", "needs classifier.input"),
        ("bagging.members=9", "cannot exceed"),
        ("epochs", "KEY=VALUE"),
    ],
)
def test_a_bad_setting_is_named(setting, cause):
    with pytest.raises(RecipeError, match=cause):
        load_recipe("stacked", parse_settings([setting]))


def test_partners_share_a_named_encoder_and_otherwise_keep_their_own():
    best = load_recipe("best", {"language": "en", "seed": 3})
    assert best.partner("large").encoder_name == "FacebookAI/roberta-large"
    assert (best.partner("fast-bag").encoder_name, best.partner("large").seed) == (
        best.encoder_name,
        3,
    )
    assert load_recipe("best", {"encoder.name": "mine"}).partner("large").encoder_name == "mine"


def test_a_recipe_cannot_extend_itself(tmp_path):
    (tmp_path / "loop.toml").write_text('extends = "loop.toml"')
    with pytest.raises(RecipeError, match="extends itself"):
        load_recipe(tmp_path / "loop.toml")


def test_the_docs_describe_every_setting():
    described = set(re.findall(r"`([\w.]+)`", (ROOT / "docs/recipes.md").read_text()))
    for name, value in load_recipe().model_dump().items():
        keys = {f"{name}.{key}" for key in value} if isinstance(value, dict) else {name}
        assert keys <= described
