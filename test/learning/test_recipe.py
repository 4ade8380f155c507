import json
from dataclasses import fields

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gnn_planner.errors import InputError
from gnn_planner.learning import recipe as recipes
from gnn_planner.learning.recipe import Recipe, read_recipe
from gnn_planner.resources import share_path
from gnn_planner.schema import parse

SECTIONS = (Recipe, recipes.NetworkRecipe, recipes.CaseRecipe, recipes.ExpertRecipe, recipes.RelabelRecipe)
KEYS = sorted({entry.name for section in SECTIONS for entry in fields(section)})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "expected YAML keys"),
        ("rounds: [1", "not valid YAML"),
        ("sampels: 1000", "did you mean samples?"),
        ("network: {K: 3}", "unknown key network.k"),
        ("network: 3", "network must hold keys and values"),
        ("network: {fov: 8}", "must be odd"),
        ("network: {taps: 0}", "network.taps is 0, but must be a whole number from 1 to 8"),
        (f"network: {{channels: {[8] * 13}}}", "limit of 12 blocks"),
        ("rounds: 2.5", "a whole number"),
        ("rounds: 2\nRounds: 3", "rounds is given twice"),
        ("learning_rate: .nan", "must be a number"),
        ("optimiser: sgd", "one of muon, adam"),
        ("mix: [{robots: [9, 3]}]", "[low, high]"),
        ("mix: [{obstacles: 10%}]", "from 0 to 0.5"),
        ("mix: [{maps: mazes}]", "one of random, maze"),
        ("mix: [{maps: gone.map}]", "gone.map: No such file"),
        ("mix: [{maps: walls.map}]", "walls.map: the map has no free cell"),
        ("start_from: gone", "no such model folder"),
        ("start_from:", "must be one name"),
        ("start_from: paper\nNetwork: {taps: 2}", "remove the network section"),
    ],
)
def test_a_bad_recipe_gives_one_line_and_leaves_nothing(text, cause, run_train, tmp_path):
    (tmp_path / "walls.map").write_text("type octile\nheight 1\nwidth 2\nmap\n@@\n")
    (tmp_path / "bad.yaml").write_text(text)
    result = run_train(tmp_path / "bad.yaml", tmp_path / "out")
    (line,) = result.output.splitlines()
    assert result.exit_code == 2
    assert line.startswith(f"error: {tmp_path}")
    assert cause in line
    assert not (tmp_path / "out").exists()


def test_a_recipe_may_be_typed_loosely(tmp_path):
    path = tmp_path / "recipe.yaml"
    text = "\ufeffSamples: 2e6\r\n\r\nlearning_rate: 1e-3  \r\noptimiser: Adam\r\nmix: {side: 12}\r\n"
    path.write_bytes(text.encode())
    mix = (recipes.CaseRecipe(side=(12, 12)),)
    assert read_recipe(path) == Recipe(samples=2_000_000, learning_rate=0.001, optimiser="adam", mix=mix)


@pytest.mark.parametrize("path", sorted(share_path("config", "train").glob("*.yaml")), ids=lambda p: p.name)
def test_a_shipped_recipe_reads_and_survives_being_recorded(path):
    recipe = read_recipe(path)
    assert parse(Recipe, json.loads(json.dumps(recipe.as_dict())), path) == recipe


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 30) | st.floats() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=2),
    max_leaves=4,
)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.sampled_from([entry.name for entry in fields(Recipe)]), VALUES)
def test_any_value_is_taken_or_refused_by_name(key, value):
    try:
        assert isinstance(parse(Recipe, {key: value}, "recipe.yaml"), Recipe)
    except InputError as error:
        assert key in str(error)
