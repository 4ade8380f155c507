"""Each robot tells the whole fleet its terms. The radio will not do: other terms mean other tiles."""

from collections.abc import Callable

from std_msgs.msg import String

from gnn_planner.fleet import names
from gnn_planner.nodes.polled import PolledNode
from gnn_planner.nodes.qos import LATCHED, LATCHED_BY_MANY
from gnn_planner.traffic.terms import Agreement, Terms, format_terms, parse_terms


class TermsExchange:
    """`on_change` is called when `objection` has changed."""

    def __init__(self, node: PolledNode, fleet: str, name: str, on_change: Callable[[], None]) -> None:
        self.objection = ""
        self._name, self._on_change, self._agreement = name, on_change, Agreement()
        self._may_join, self._sent = False, ""
        topic = names.in_fleet(fleet, names.TERMS)
        self._publisher = node.create_publisher(String, topic, LATCHED)
        node.listen(String, topic, self._on_message, LATCHED_BY_MANY)

    def declare(self, terms: Terms) -> None:
        self._agreement.terms = terms
        self._update()

    def join(self) -> None:
        """Once teammates have had time to be heard."""
        self._may_join = True
        self._update()

    def _on_message(self, message: String) -> None:
        name, state, terms = [*message.data.split(" ", 2), "", ""][:3]
        if name != self._name and names.is_name(name):
            self._agreement.hear(name, parse_terms(terms), state == "joined")
            self._update()

    def _update(self) -> None:
        agreement = self._agreement
        if agreement.terms is None:
            return
        if self._may_join:
            agreement.join()
        text = f"{self._name} {'joined' if agreement.joined else 'waiting'} {format_terms(agreement.terms)}"
        if text != self._sent:
            self._sent = text
            self._publisher.publish(String(data=text))
        if (objection := agreement.objection()) != self.objection:
            self.objection = objection
            self._on_change()
