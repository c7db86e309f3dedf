"""The inbox uses private parts of rclpy. This holds them to whichever rclpy is installed."""

from rclpy.duration import Duration
from robot import wait_for
from std_msgs.msg import String

from face_memory.ros.inbox import Inbox


def test_an_inbox_keeps_the_newest_messages_from_a_spinning_executor_and_counts_the_rest(robot):
    inbox, publisher = Inbox(robot.node, String, "words", 2), robot.node.create_publisher(String, "words", 10)
    wait_for(publisher.get_subscription_count, "the inbox")
    assert inbox.take() is None and inbox.take(0.01) is None
    publisher.publish(String(data="first"))
    assert inbox.take(30).data == "first"
    for word in "abcde":
        publisher.publish(String(data=word))
    assert publisher.wait_for_all_acked(Duration(seconds=30))
    assert inbox.take(30).data == "d" and inbox.missed in (3, None)
    assert inbox.take().data == "e" and inbox.take() is None
    inbox.close()
    assert not robot.node.count_subscribers(publisher.topic_name)
