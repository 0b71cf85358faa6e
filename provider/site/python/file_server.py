"""Serves images and Ironic's boot ISOs: file_server.py ADDRESS PORT FOLDER DATABASE LOG."""

import asyncio
import logging
import re
import sqlite3
import sys
from contextlib import closing
from logging.handlers import RotatingFileHandler
from pathlib import Path

from aiohttp import web

address, port = sys.argv[1:3]
root, database, log = map(Path, sys.argv[3:])
UUID = re.compile(r"[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}", re.IGNORECASE)


def is_of_deleted_node(name: str) -> bool:
    """Ironic names an ISO for its node, and may leave it behind. The ISO holds the agent's token."""
    uuid = UUID.search(name)
    if not uuid:
        return False
    # A BMC reads an ISO in thousands of pieces, which is too often to ask Ironic's API.
    with closing(sqlite3.connect(f"{database.as_uri()}?mode=ro", uri=True, timeout=60)) as connection:
        return not connection.execute("select 1 from nodes where lower(uuid) = ?", [uuid[0].lower()]).fetchone()


@web.middleware
async def hide_media_of_deleted_nodes(request, handler):
    path = Path(request.path)
    if "redfish" in path.parts and await asyncio.to_thread(is_of_deleted_node, path.name):
        raise web.HTTPNotFound()
    return await handler(request)


def remove_media_of_deleted_nodes():
    try:
        for path in root.glob("redfish/*"):
            if is_of_deleted_node(path.name):
                path.unlink(missing_ok=True)
    except (OSError, sqlite3.Error):
        logging.exception("Could not remove the ISOs of deleted nodes")


async def tidy_every_minute(_app):
    async def tidy():
        while True:
            await asyncio.to_thread(remove_media_of_deleted_nodes)
            await asyncio.sleep(60)

    task = asyncio.create_task(tidy())
    yield
    task.cancel()


logging.basicConfig(
    level=logging.INFO,
    format="%(asctime)s %(message)s",
    handlers=[RotatingFileHandler(log, maxBytes=20 << 20, backupCount=2)],
)
app = web.Application(middlewares=[hide_media_of_deleted_nodes])
app.cleanup_ctx.append(tidy_every_minute)
# aiohttp lists no folder, and follows no link out of the root.
app.router.add_static("/", root)
web.run_app(
    app,
    host=address,
    port=int(port),
    print=logging.info,
    access_log_format='%a "%r" %s %b %{Range}i',
    shutdown_timeout=1,
)
