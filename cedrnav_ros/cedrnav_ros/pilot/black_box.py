"""The node's flight recorder."""

from typing import cast

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.task import Future
from std_srvs.srv import Trigger

from cedrnav_core import FlightRecorder, InputError, Navigator
from cedrnav_ros.pilot.settings import Settings
from cedrnav_ros.running import home, now_s


class BlackBox:
    """`navigator` is the one to use from now on."""

    def __init__(self, node: Node, settings: Settings, navigator: Navigator) -> None:
        self._node = node
        self._recorder: FlightRecorder | None = None
        if settings.record_incidents:
            folder = settings.incident_folder or home() / "incidents" / node.get_namespace()[1:]
            self._recorder = FlightRecorder(
                navigator, folder, settings.incident_disk_mb, report=self._report
            )
        self.navigator = cast(Navigator, self._recorder or navigator)
        own_group = ReentrantCallbackGroup()  # in the usual one, its wait would hold up the cycle
        node.create_service(Trigger, "~/save_incident", self._save, callback_group=own_group)

    def fault(self, reason: str) -> None:
        if self._recorder:
            self._recorder.fault(now_s(self._node), reason)

    def incident(self, reason: str) -> None:
        if self._recorder:
            self._recorder.incident(now_s(self._node), reason)

    async def _save(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        """It answers once the file is whole, and the robot drives on meanwhile."""
        try:
            if not self._recorder:
                raise InputError("the flight recorder is off; set record_incidents")
            saving, saved = self._recorder.save(), Future()
            saving.add_done_callback(saved.set_result)
            await saved
            response.success, response.message = True, str(saving.result())
        except InputError as error:
            response.success, response.message = False, str(error)
        return response

    def _report(self, text: str) -> None:
        self._node.get_logger().warning(text)
