"""A robot on the grid backend, where the world senses cells for it and executes its moves."""

from geometry_msgs.msg import Vector3Stamped
from nav_msgs.msg import OccupancyGrid

from gnn_planner.decision.settings import Settings
from gnn_planner.nodes import messages, names
from gnn_planner.nodes.messages import LATCHED, RELIABLE
from gnn_planner.nodes.onboard import OnboardNode
from gnn_planner.robot.link import Network
from gnn_planner.robot.signals import Move
from gnn_planner.robot.timing import Timing
from gnn_planner.world.frame import GridFrame


class GridRobotNode(OnboardNode):
    def __init__(self) -> None:
        super().__init__()
        robot_id, (goal_x, goal_y) = self.read_parameter("id"), self.read_parameter("goal")
        self._first_goal, network = (goal_y, goal_x), self.read_options(Network)
        settings, timing = self.read_options(Settings), self.read_options(Timing)
        self.join(names.robot_name(robot_id), robot_id, settings, timing, network)
        self._moves = self.create_publisher(Vector3Stamped, names.MOVE, LATCHED)
        self.listen(OccupancyGrid, f"{network.fleet}/{names.MAP}", self._on_map, LATCHED)

    def drive(self, move: Move) -> None:
        self._moves.publish(messages.move_message(move))

    def _on_map(self, message: OccupancyGrid) -> None:
        if self.robot is None:
            blocked = messages.read_map(message)
            self.start_robot(blocked, GridFrame(*blocked.shape), self._first_goal)
            self.listen(OccupancyGrid, names.SCAN, self._on_scan, RELIABLE)

    def _on_scan(self, message: OccupancyGrid) -> None:
        now = self.now()
        self.observe(messages.read_scan(message, self.frame.height, now), now)
