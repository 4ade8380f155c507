"""The fleet stop. Whoever hears a stop or a resume passes it on, latched, to those who come later."""

import secrets
from collections.abc import Callable

from rclpy.publisher import Publisher
from std_msgs.msg import Bool, UInt32MultiArray

from gnn_planner.errors import InputError
from gnn_planner.fleet import names
from gnn_planner.formats.kept_file import KeptFile
from gnn_planner.nodes.polled import PolledNode
from gnn_planner.nodes.qos import LATCHED, LATCHED_BY_MANY, RELIABLE
from gnn_planner.robot.stop_record import StopRecord


class StopSwitch:
    """`on_change` is called when `stopped` or `informed` has changed."""

    def __init__(
        self, node: PolledNode, fleet: str, on_change: Callable[[], None], file: KeptFile | None = None
    ) -> None:
        self.stopped = False
        self.informed = False  # by somebody else's record
        self._node, self._on_change, self._file = node, on_change, file
        self._topic = names.in_fleet(fleet, names.STOP_RECORD)
        self._record = StopRecord(secrets.randbits(32))
        self._publisher: Publisher | None = None
        if file:
            self._load(file)
        # Not latched: that would hear nothing from `ros2 topic pub` or any other volatile publisher.
        node.listen(Bool, names.in_fleet(fleet, names.STOP), self._on_command, RELIABLE)
        node.listen(UInt32MultiArray, self._topic, self._on_record, LATCHED_BY_MANY)

    @property
    def saving(self) -> bool:
        return bool(self._file and self._file.saving)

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
        self._save()

    def _load(self, file: KeptFile) -> None:
        """A stop may have been lost if the file cannot be read, or written. Either counts as one."""
        try:
            if (text := file.read()) is not None:
                self._record.merge([int(word) for word in text.split()])
        except (OSError, ValueError) as error:
            self._node.get_logger().warning(
                f"cannot read {file.path}, so the fleet stops until resumed: {error}"
            )
            self._record.stop()
        self._save()
        if not file.flush():
            self._node.get_logger().warning(f"{file.failure}, so the fleet stops until resumed; set ROS_HOME")
            self._record.stop()
            self._save()
        self.stopped = self._record.stopped

    def _save(self) -> None:
        if self._file:
            self._file.save(" ".join(map(str, self._record.encode())))
