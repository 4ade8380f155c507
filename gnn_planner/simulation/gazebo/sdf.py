"""Builds SDF elements. Lengths are metres, and a pose is x, y, z, roll, pitch and yaw."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

Values = Mapping[str, Any]  # by path, such as "range/max"
Numbers = Sequence[float]

# A sensor sees the visuals whose flags share a bit with its mask.
CAMERA, LIDAR = 1, 2


class Shape(NamedTuple):
    geometry: Values
    pose: Numbers


def box(size: Numbers, centre: Numbers) -> Shape:
    return Shape({"geometry/box/size": size}, (*centre, 0, 0, 0))


def sphere(radius: float, centre: Numbers) -> Shape:
    return Shape({"geometry/sphere/radius": radius}, (*centre, 0, 0, 0))


def cylinder(radius: float, bottom: float, top: float) -> Shape:
    geometry = {"geometry/cylinder/radius": radius, "geometry/cylinder/length": top - bottom}
    return Shape(geometry, (0, 0, (bottom + top) / 2, 0, 0, 0))


def mesh(file: str) -> Shape:
    return Shape({"geometry/mesh/uri": file}, (0, 0, 0, 0, 0, 0))


def add(parent: Element, tag: str, values: Values | None = None, **attributes: str) -> Element:
    element = SubElement(parent, tag, attributes)
    for path, value in (values or {}).items():
        leaf = element
        for part in path.split("/"):
            leaf = SubElement(leaf, part) if (found := leaf.find(part)) is None else found
        leaf.text = _text(value)
    return element


def add_link(
    model: Element, name: str, mass: float, inertia: Numbers, at: Numbers, centre: Numbers
) -> Element:
    """`at` is its place in the model. `inertia` holds the principal moments about the `centre` of mass."""
    moments = {f"inertial/inertia/i{axis}{axis}": moment for axis, moment in zip("xyz", inertia, strict=True)}
    values = {"pose": (*at, 0, 0, 0), "inertial/pose": (*centre, 0, 0, 0), "inertial/mass": mass}
    return add(model, "link", values | moments, name=name)


def add_axle(model: Element, link: str, axis: Numbers) -> str:
    """Lets the link spin on the model's `base`. Returns the joint's name."""
    name = f"{link}_joint"
    add(model, "joint", {"parent": "base", "child": link, "axis/xyz": axis}, name=name, type="revolute")
    return name


def add_visual(link: Element, name: str, shape: Shape, colour: Numbers, seen_by: int = CAMERA) -> None:
    material = {"material/ambient": (*colour, 1), "material/diffuse": (*colour, 1)}
    values = {"pose": shape.pose, "cast_shadows": False, "visibility_flags": seen_by}
    add(link, "visual", {**values, **shape.geometry, **material}, name=f"{name}_visual")


def add_collision(link: Element, name: str, shape: Shape, friction: float = 1.0) -> None:
    surface = {"surface/friction/ode/mu": friction, "surface/friction/ode/mu2": friction}
    add(link, "collision", {"pose": shape.pose, **shape.geometry, **surface}, name=name)


def add_system(parent: Element, library: str, name: str, values: Values | None = None) -> Element:
    return add(
        parent, "plugin", values, filename=f"gz-sim-{library}-system", name=f"gz::sim::systems::{name}"
    )


def add_pose_publisher(model: Element, rate: float) -> None:
    """The model's true pose, on /model/NAME/pose. Some releases take any model for a nested one."""
    values = {"publish_link_pose": False, "publish_model_pose": True, "publish_nested_model_pose": True}
    add_system(model, "pose-publisher", "PosePublisher", {**values, "update_frequency": rate})


def new_document() -> Element:
    return Element("sdf", version="1.9")


def format_document(document: Element) -> str:
    indent(document)
    return tostring(document, encoding="unicode") + "\n"


def _text(value: Any) -> str:
    if isinstance(value, tuple | list):
        return " ".join(map(_text, value))
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:.10g}" if isinstance(value, float) else str(value)
