"""Ironic's own command, with Ironic's retry for a busy SQLite database added to two writes that lack it.

Without the retry, an undeploy that meets another writer leaves an allocated node in "deleting" until Ironic restarts.
"""

import sys

from ironic.command.singleprocess import main
from ironic.db.sqlalchemy import api

# At the top level, since Ironic's worker process imports this file again.
for write in ("update_allocation", "destroy_allocation"):
    setattr(api.Connection, write, api.wrap_sqlite_retry(getattr(api.Connection, write)))

if __name__ == "__main__":
    sys.exit(main())
