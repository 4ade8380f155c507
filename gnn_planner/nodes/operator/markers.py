"""A fleet as RViz markers. Each kind of thing is one list marker, in a namespace that RViz can hide."""

from collections.abc import Collection, Sequence

from geometry_msgs.msg import Point
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from gnn_planner.fleet.names import MAP_FRAME
from gnn_planner.nodes.reports import Report
from gnn_planner.world.frame import Pose

Place = tuple[float, float]
Colour = tuple[float, float, float, float]

_BLUE, _GREEN, _GREY = (0.1, 0.45, 0.9, 1.0), (0.1, 0.7, 0.3, 1.0), (0.5, 0.5, 0.5, 1.0)
_AMBER, _RED, _VIOLET = (1.0, 0.65, 0.0, 1.0), (0.9, 0.1, 0.1, 1.0), (0.7, 0.2, 0.8, 1.0)
_COLOURS = {
    **dict.fromkeys(("accepted", "moving"), _BLUE),
    **dict.fromkeys(("arrived", "idle"), _GREEN),
    **dict.fromkeys(("stuck", "rejected"), _AMBER),
    **dict.fromkeys(("stopped", "duplicate"), _RED),
}
_CORNERS = ((-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5))


def fleet_markers(
    reports: Collection[Report], present: Collection[str], chosen: str, footprint: Sequence[Place]
) -> MarkerArray:
    """Robots that are not `present` are drawn grey where they last were. `chosen` is given a halo."""
    places = {report.id: report.position for report in reports if report.position}
    placed = [report for report in reports if report.position]
    live = [report for report in placed if report.name in present]
    cell = max((report.cell_size for report in placed), default=1.0)  # sets every size
    trips = [(places[report.id], report.goal_position) for report in live if report.goal_position]
    pairs = {(min(one.id, other), max(one.id, other)) for one in live for other in one.neighbours}
    links = [places[end] for pair in sorted(pairs) if places.keys() >= set(pair) for end in pair]
    views = [end for report in live if report.view for end in _outline(_square(*report.view))]
    halo = [places[report.id] for report in placed if report.name == chosen]

    robots = _list(
        "robots", Marker.SPHERE_LIST, [places[one.id] for one in placed], 0.6 * cell, _GREY, 0.3 * cell
    )
    states = [report.state if report.name in present else "silent" for report in placed]
    robots.colors = [_colour(_COLOURS.get(state, _GREY)) for state in states]
    markers = [
        robots,
        _list("chosen", Marker.SPHERE_LIST, halo, cell, (1.0, 0.9, 0.1, 0.4), 0.3 * cell),
        _list("goals", Marker.CUBE_LIST, [goal for _, goal in trips], 0.3 * cell, _GREEN, 0.15 * cell),
        _list("goal_lines", Marker.LINE_LIST, [end for ends in trips for end in ends], 0.03 * cell, _GREEN),
        _list("fields_of_view", Marker.LINE_LIST, views, 0.03 * cell, (*_GREY[:3], 0.5)),
        _list("radio_links", Marker.LINE_LIST, links, 0.05 * cell, (*_BLUE[:3], 0.6)),
        _list("uav_footprint", Marker.LINE_LIST, _outline(footprint), 0.12 * cell, _VIOLET),
    ]
    for report, state in zip(placed, states, strict=True):
        label = _marker("names", Marker.TEXT_VIEW_FACING, 0.4 * cell, _COLOURS.get(state, _GREY))
        x, y = places[report.id]
        label.id, label.text = report.id % 2**31, f"{report.name}\n{state}"
        label.pose.position = Point(x=x, y=y + 0.8 * cell, z=cell)
        markers.append(label)
    return MarkerArray(markers=markers)


def _square(x: float, y: float, yaw: float, side: float) -> list[Place]:
    return [Pose(x, y, yaw).compose(Pose(side * along, side * across))[:2] for along, across in _CORNERS]


def _outline(corners: Sequence[Place]) -> list[Place]:
    """The two ends of each side."""
    return [end for index, corner in enumerate(corners) for end in (corners[index - 1], corner)]


def _list(
    name: str, kind: int, places: Sequence[Place], size: float, colour: Colour, z: float = 0.02
) -> Marker:
    marker = _marker(name, kind, size, colour)
    marker.points = [Point(x=x, y=y, z=z) for x, y in places]
    marker.action = Marker.ADD if places else Marker.DELETE
    return marker


def _marker(name: str, kind: int, size: float, colour: Colour) -> Marker:
    marker = Marker(ns=name, type=kind, color=_colour(colour))
    marker.header.frame_id = MAP_FRAME  # and no stamp, so that no clocks are compared
    marker.scale.x = marker.scale.y = marker.scale.z = size
    return marker


def _colour(colour: Colour) -> ColorRGBA:
    return ColorRGBA(**dict(zip("rgba", colour, strict=True)))
