"""The fleet stop. Whoever hears a stop or a resume passes it on, latched, to those who come later."""

import os
import secrets
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from rclpy.publisher import Publisher
from std_msgs.msg import Bool, UInt32MultiArray

from gnn_planner.errors import InputError
from gnn_planner.fleet import names
from gnn_planner.nodes.messages import LATCHED, LATCHED_BY_MANY, RELIABLE
from gnn_planner.nodes.polled import PolledNode
from gnn_planner.robot.stop_record import StopRecord


def record_file(fleet: str, robot: str) -> Path | None:
    """Where a robot keeps its record over a restart. A simulated fleet has no life after its run."""
    if names.is_simulation(fleet):
        return None
    return Path(
        os.environ.get("ROS_HOME") or "~/.ros", "gnn_planner", fleet.strip("/"), f"{robot}.stop"
    ).expanduser()


class StopSwitch:
    """`on_change` is called when `stopped` or `informed` has changed."""

    def __init__(
        self, node: PolledNode, fleet: str, on_change: Callable[[], None], file: Path | None = None
    ) -> None:
        self.stopped = False
        self.informed = False  # by somebody else's record
        self._node, self._on_change, self._file = node, on_change, file
        self._topic = names.in_fleet(fleet, names.STOP_RECORD)
        self._record = StopRecord(secrets.randbits(32))
        self._publisher: Publisher | None = None
        self._disk = ThreadPoolExecutor(1)
        if file:
            self._load(file)
        # Not latched: that would hear nothing from `ros2 topic pub` or any other volatile publisher.
        node.listen(Bool, names.in_fleet(fleet, names.STOP), self._on_command, RELIABLE)
        node.listen(UInt32MultiArray, self._topic, self._on_record, LATCHED_BY_MANY)

    def announce(self) -> None:
        """Publish the record. Until the first call there is no publisher, which spares discovery."""
        self._publisher = self._publisher or self._node.create_publisher(
            UInt32MultiArray, self._topic, LATCHED
        )
        self._publisher.publish(UInt32MultiArray(data=self._record.encode()))

    def _on_command(self, message: Bool) -> None:
        if message.data:
            self._record.stop()
        elif self.stopped:
            self._record.resume()
        else:
            return
        self._pass_on()

    def _on_record(self, message: UInt32MultiArray) -> None:
        try:
            self._record.merge(message.data)
        except InputError as error:
            self._node.get_logger().warning(f"ignored a {error}", throttle_duration_sec=10.0)
            return
        first, self.informed = not self.informed, True
        if self._record.stopped != self.stopped:
            self._pass_on()
        elif first:
            self._on_change()

    def _pass_on(self) -> None:
        self.stopped = self._record.stopped
        self._on_change()
        self.announce()
        if self._file:  # a slow disk must not hold up the zero command
            self._disk.submit(self._save, self._file, self._record.encode())

    def _load(self, file: Path) -> None:
        try:
            self._record.merge([int(word) for word in file.read_text(encoding="ascii").split()])
        except (FileNotFoundError, NotADirectoryError):
            pass
        except (OSError, ValueError) as error:
            self._node.get_logger().warning(f"cannot read {file}, so the fleet stops until resumed: {error}")
            self._record.stop()
        self.stopped = self._record.stopped

    def _save(self, file: Path, words: list[int]) -> None:
        draft = file.with_suffix(".draft")
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            with draft.open("w", encoding="ascii") as output:
                print(*words, file=output, flush=True)
                os.fsync(output.fileno())
            draft.replace(file)
            folder = os.open(file.parent, os.O_RDONLY)  # a stop is often followed by the power switch
            try:
                os.fsync(folder)
            finally:
                os.close(folder)
        except OSError as error:
            self._node.get_logger().warning(f"a restart would forget this stop or resume: {error}", once=True)
