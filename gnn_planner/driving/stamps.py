"""When a message was stamped, on the robot's own clock, without trusting the sender's to agree with it."""

from collections import deque

_WINDOW = 10.0  # seconds, after which a step in the sender's clock is forgotten


class StampClock:
    """The quickest recent message is taken to have had no delay. So one that waited in a queue is old."""

    def __init__(self) -> None:
        self._lags: deque[tuple[float, float]] = deque()  # (arrival, arrival - stamp), both rising

    def local(self, stamp: float, arrival: float) -> float:
        if not stamp:
            return arrival
        lags, lag = self._lags, arrival - stamp
        while lags and lags[-1][1] >= lag:
            lags.pop()
        lags.append((arrival, lag))
        while lags[0][0] < arrival - _WINDOW:
            lags.popleft()
        return stamp + lags[0][1]
