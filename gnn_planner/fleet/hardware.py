"""The processes of a fleet file's robots. They run on real robots and in Gazebo alike."""

from pathlib import Path

from gnn_planner.fleet.fleet import Fleet
from gnn_planner.fleet.fleet_file import read_fleet
from gnn_planner.fleet.processes import ONE_THREAD, Process, node_process, simulation_environment
from gnn_planner.nodes import names
from gnn_planner.nodes.kernels import load_kernels
from gnn_planner.policy.model import Model
from gnn_planner.robot.follower import fleet_timing
from gnn_planner.robot.timing import Timing
from gnn_planner.world.frame import GridFrame
from gnn_planner.world.lanes import Lanes


def timing_of(fleet: Fleet) -> Timing:
    lanes = Lanes(GridFrame(1, 1, fleet.gridding.cell_size), fleet.gridding.radius)
    return fleet_timing((member.base for member in fleet.robots), lanes, fleet.timing)


def environment_of(fleet: Fleet) -> dict[str, str]:
    """Real robots use DDS as their shell has set it up."""
    return simulation_environment() if fleet.name.startswith(names.SIMULATION) else ONE_THREAD


def robot_process(fleet_file: Path, fleet: Fleet, name: str, supervisor: int) -> Process:
    fleet.robot_id(name)  # refuses a name that is not in the fleet
    return node_process(
        "physical",
        name,
        names.in_fleet(fleet.name, name),
        environment_of(fleet),
        supervisor=supervisor,
        fleet=names.in_fleet(fleet.name),
        sim_clock=fleet.sim_clock,
        fleet_file=str(fleet_file.absolute()),
        robot=name,
    )


def hardware_processes(fleet_file: Path, robot: str | None, supervisor: int) -> list[Process]:
    """Those of one robot, or of the whole fleet. Checks the inputs and compiles the kernels first."""
    fleet = read_fleet(fleet_file)
    timing_of(fleet)
    chosen = [robot] if robot else [member.name for member in fleet.robots]
    processes = [robot_process(fleet_file, fleet, name, supervisor) for name in chosen]
    load_kernels(Model.load(fleet.settings.model), fleet.settings)
    return processes
