import pytest

from gnn_planner.traffic.terms import Agreement, list_differences

OURS, THEIRS = (
    {"cell_size": "0.6", "map": "#1", "radius": "0.11"},
    {"cell_size": "0.5", "map": "#2", "radius": "0.11"},
)


@pytest.mark.parametrize(
    ("joined", "they_joined", "holds"),
    [(False, False, True), (False, True, True), (True, False, False), (True, True, True)],
)
def test_only_a_robot_that_was_there_first_drives_beside_one_with_other_terms(joined, they_joined, holds):
    agreement = Agreement()
    agreement.terms = OURS
    if joined:
        agreement.join()
    agreement.hear("bob", THEIRS, they_joined)
    agreement.join()
    objection = "its fleet file differs from bob's in cell_size (0.6 against 0.5), map"
    assert (agreement.objection(), agreement.joined) == (objection * holds, joined)
    agreement.hear("bob", OURS, False)
    agreement.join()
    assert (agreement.objection(), agreement.joined) == ("", True)


def test_a_robot_of_another_version_is_named_as_that():
    assert "version of gnn_planner" in list_differences({"version": "2", **OURS}, {})
