"""One process of dds_step.py's baseline: rounds of 128 bytes to all, on rclpy's default executor and QoS."""

import sys
import time
from collections import Counter

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions
from std_msgs.msg import UInt8MultiArray

_TIME_LIMIT = 600.0  # seconds


def main(peers: int, rounds: int) -> None:
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    node, executor = rclpy.create_node("peer"), SingleThreadedExecutor()
    executor.add_node(node)
    heard = Counter()
    node.create_subscription(
        UInt8MultiArray, "round", lambda message: heard.update(message.data[:1]), 2 * peers
    )
    publisher = node.create_publisher(UInt8MultiArray, "round", 2 * peers)
    deadline = time.monotonic() + _TIME_LIMIT

    def spin_until(done) -> None:
        while not done():
            executor.spin_once(timeout_sec=0.2)
            if time.monotonic() > deadline:
                sys.exit("a peer is missing")

    def exchange(number: int) -> None:
        publisher.publish(UInt8MultiArray(data=bytes([number % 256]) * 128))
        spin_until(lambda: heard[number % 256] == peers)
        heard[number % 256] = 0

    spin_until(lambda: publisher.get_subscription_count() == peers)
    for number in range(3):  # untimed, while discovery ends
        exchange(number)
    wall, cpu = time.monotonic(), time.process_time()
    for number in range(3, 3 + rounds):
        exchange(number)
    print(time.monotonic() - wall, time.process_time() - cpu, flush=True)
    spin_until(lambda: False)  # others may still need a message sent again


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]))
