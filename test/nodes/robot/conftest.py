import pytest
import rclpy
from played_base import Base

from gnn_planner.bringup.processes import simulation_environment
from gnn_planner.bringup.supervisor import stop_processes


@pytest.fixture
def base(request, tmp_path, monkeypatch):
    """Its parameter begins the fleet's name. Any but `sim` makes it a real fleet, still on loopback."""
    for name, value in simulation_environment().items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("ROS_HOME", str(tmp_path / "ros"))
    monkeypatch.setenv("ROS_LOG_DIR", str(tmp_path))
    context = rclpy.Context()
    rclpy.init(context=context)
    base = Base(tmp_path, context, getattr(request, "param", "sim"))
    yield base
    stop_processes(base.children)
    base.node.destroy_node()
    rclpy.shutdown(context=context)
