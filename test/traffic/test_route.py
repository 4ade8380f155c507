import pytest

from gnn_planner.traffic.packets import DECIDING, STAYING, Packet, Visit
from gnn_planner.traffic.route import Route, Turn

CROSSING = (1, 2)


@pytest.fixture
def route():
    """Along row 1. It enters column n in step 10 + n."""
    route = Route()
    route.begin((1, 0))
    for col in range(1, 5):
        route.add((1, col), 10 + col)
    return route


def other(start, *visits, sender=7, step=20, phase=DECIDING):
    visits = (Visit(0, start), *(Visit(*visit) for visit in visits))
    return Packet(sender, 0, 0, step, visits[-1].cell, phase, route=visits)


def crossing(enters, leaves, **options):
    return other((0, 2), (enters, CROSSING), (leaves, (2, 2)), **options)


@pytest.mark.parametrize(
    ("packet", "turn"),
    [
        (other((0, 0), (11, (0, 1))), Turn(5, 5, None)),
        (crossing(13, 14), Turn(5, 5, None)),
        (crossing(10, 11), Turn(2, 5, 7)),
        (crossing(11, 12), Turn(2, 5, 7)),
        (crossing(11, 13), Turn(2, 2, 7)),
        (other(CROSSING, (12, (1, 1))), Turn(2, 2, 7)),
        (other(CROSSING, step=11), Turn(2, 5, 7)),
        (other(CROSSING, step=12), Turn(2, 5, 7)),
        (other(CROSSING, step=12, phase=STAYING), Turn(2, 2, 7)),
        (other(CROSSING, step=13), Turn(2, 2, 7)),
        (other((0, 0), (5, (1, 0))), Turn(5, 5, None)),
    ],
    ids=[
        "elsewhere",
        "crosses later",
        "crosses earlier",
        "leaves as it enters",
        "leaves too late",
        "would swap",
        "has not planned so far",
        "is deciding",
        "has decided to stay",
        "has stayed",
        "wants the cell that it has made sure of",
    ],
)
def test_the_earlier_visit_goes_first_and_a_clash_must_be_planned_again(route, packet, turn):
    assert route.turn(3, [packet]) == turn


def test_of_two_visits_in_one_step_the_lower_id_goes_first(route):
    assert route.turn(3, [crossing(12, 13)]) == Turn(5, 5, None)
    assert route.turn(9, [crossing(12, 13)]) == Turn(2, 2, 7)


def test_the_nearest_wait_counts_in_whatever_order_packets_came(route):
    packets = [crossing(10, 11), other((0, 3), (11, (1, 3)), sender=8)]
    assert route.turn(3, packets) == route.turn(3, packets[::-1]) == Turn(2, 3, 7)


def test_visits_that_are_passed_go_on_the_trail_and_those_that_are_cut_do_not(route):
    route.advance(2)
    route.cut(2)
    assert ([cell for _, cell in route.visits], route.end) == ([(1, 2), (1, 3)], (1, 3))
    assert [cell for _, cell in route.trail] == [(1, 0), (1, 1), (1, 2)]
