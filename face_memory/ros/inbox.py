"""Subscriptions that a thread reads for itself.

An inbox takes a message for 0.5 ms of CPU. rclpy's public way, an executor, takes 1.0 ms even with a node to itself,
and the difference is nearly half of what we spend on most frames. So an inbox waits on its one subscription through
rclpy's private `WaitSet` and `take_message`, with the calls that `rclpy.wait_for_message` makes on Humble, Jazzy and
Kilted alike.
"""

from __future__ import annotations

from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy


class _NotForTheExecutor(ReentrantCallbackGroup):
    def can_execute(self, entity: Any) -> Any:
        return False


class Inbox:
    def __init__(self, node: Any, kind: type, topic: str, qos: QoSProfile | int) -> None:
        self._node, self.kind = node, kind
        self._subscription = node.create_subscription(
            kind, topic, lambda _: None, qos, callback_group=_NotForTheExecutor()
        )
        self._wait_set = rclpy_implementation.WaitSet(1, 0, 0, 0, 0, 0, node.context.handle)
        self._sequence = 0
        # Messages sent between the last two taken. None on Humble and with Cyclone DDS, which number no messages.
        self.missed: int | None = None

    def take(self, timeout: float = 0.0) -> Any:
        """The oldest message held, or None after `timeout` seconds."""
        handle = self._subscription.handle
        if timeout:
            self._wait_set.clear_entities()
            self._wait_set.add_subscription(handle)
            self._wait_set.wait(int(timeout * 1e9))
        taken = handle.take_message(self.kind, False)
        if taken is None:
            return None
        before, self._sequence = self._sequence, taken[1].get("publication_sequence_number") or 0
        if self._sequence:
            self.missed = max(self._sequence - before - 1, 0) if before else 0
        return taken[0]

    def close(self) -> None:
        self._wait_set.destroy_when_not_in_use()
        self._node.destroy_subscription(self._subscription)


def type_name(kind: type) -> str:
    return f"{kind.__module__.split('.')[0]}/msg/{kind.__name__}"


class Follower:
    """An inbox that takes on the type and the QoS of the topic's publishers, whenever `follow` is called.

    No one QoS would do: a reliable subscriber gets nothing from a best-effort camera, and a best-effort one loses
    most of a reliable camera's large frames.
    """

    def __init__(self, node: Any, topic: str, kinds: tuple[type, ...], depth: int = 1) -> None:
        self._node, self.topic, self._depth = node, topic, depth
        self.kinds = {type_name(kind): kind for kind in kinds}
        self.inbox: Inbox | None = None
        self.publishers: list[Any] = []
        self._terms: tuple[type, bool, bool] | None = None

    @property
    def reliable(self) -> bool:
        return self._terms is not None and self._terms[1]

    def follow(self) -> None:
        self.publishers = self._node.get_publishers_info_by_topic(self.topic)
        usable = [each for each in self.publishers if each.topic_type in self.kinds]
        if usable:
            kind = min(each.topic_type for each in usable)
            offers = [each.qos_profile for each in usable if each.topic_type == kind]
            self.subscribe(
                self.kinds[kind],
                reliable=all(each.reliability == ReliabilityPolicy.RELIABLE for each in offers),
                latched=all(each.durability == DurabilityPolicy.TRANSIENT_LOCAL for each in offers),
            )

    def subscribe(self, kind: type, reliable: bool, latched: bool = False) -> None:
        if (kind, reliable, latched) != self._terms:
            self.close()
            qos = QoSProfile(
                depth=self._depth,
                reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
                durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
            )
            self.inbox, self._terms = Inbox(self._node, kind, self.topic, qos), (kind, reliable, latched)

    def take(self, timeout: float = 0.0) -> Any:
        return self.inbox.take(timeout) if self.inbox else None

    def close(self) -> None:
        if self.inbox:
            self.inbox.close()
        self.inbox = self._terms = None
