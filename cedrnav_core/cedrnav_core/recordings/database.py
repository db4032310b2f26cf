"""A ROS 2 bag's sqlite3 file, with the interface of rosbags' readers.

Their own fails on a `#` in the path, and on a type that was recorded without its definition.
"""

import sqlite3
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple

_TOPICS = """
SELECT id, name, type, count, first, last FROM topics JOIN (
    SELECT topic_id, count(*) AS count, min(timestamp) AS first, max(timestamp) AS last
    FROM messages GROUP BY topic_id
) ON id = topic_id
"""
_MESSAGES = """
SELECT topic_id, CAST(ifnull(timestamp, 0) AS INTEGER), CAST(data AS BLOB) FROM messages
WHERE topic_id IN ({}) AND timestamp >= ? ORDER BY timestamp
"""


class Connection(NamedTuple):
    id: int
    topic: str
    msgtype: str
    msgcount: int


class Database:
    def __init__(self, path: Path) -> None:
        self._address = f"{path.resolve().as_uri()}?immutable=1"

    def open(self) -> None:
        self._database = sqlite3.connect(self._address, uri=True)
        try:
            rows = self._database.execute(_TOPICS).fetchall()
        except sqlite3.Error:
            self.close()
            raise
        self.connections = [Connection(*row[:4]) for row in rows]
        self.start_time = min((int(row[4]) for row in rows), default=0)
        self.end_time = max((int(row[5]) + 1 for row in rows), default=0)

    def close(self) -> None:
        self._database.close()

    def messages(self, connections: Collection[Any], start_ns: int | None) -> Iterator[Any]:
        by_id = {connection.id: connection for connection in connections}
        query = _MESSAGES.format(",".join("?" * len(by_id)))
        for id_, logged_ns, raw in self._database.execute(query, [*by_id, start_ns or 0]):
            yield by_id[id_], logged_ns, raw
