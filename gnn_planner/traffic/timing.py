"""A robot's time limits on the radio, in seconds on its own clock."""

from gnn_planner.schema import schema
from gnn_planner.value_rules import NotNegative, Positive


@schema
class Timing:
    repeat: Positive = 0.08  # between packets while some are being lost, or floor is asked for
    heartbeat: Positive = 0.25  # between packets otherwise
    feature_wait: NotNegative = 0.15  # for late features, before the neighbour's last ones stand in
    silence: Positive = 2.0  # a robot unheard for this long is no longer waited for
    patience: Positive = 5.0  # the longest wait for a step's records, and for a verdict
