// Puts a node where only real hardware, or a mishap, would bring it.
import { dirname, join } from "node:path";
import { ensureIronic } from "./ironic-database";
import { run } from "./process";

const UPDATE = `
import json, sqlite3, sys
path, uuid, columns = sys.argv[1], sys.argv[2], json.loads(sys.argv[3])
with sqlite3.connect(path, timeout=60) as database:
    database.execute(f"update nodes set {', '.join(name + ' = ?' for name in columns)} where uuid = ?", [*columns.values(), uuid])`;

/** Writes columns of a node into the SQLite database of the Ironic that has this log. Like Ironic, it stamps the change. */
export async function forceNode({ log }: { log: string }, uuid: string, columns: object = {}): Promise<void> {
  const stamped = { provision_updated_at: new Date().toISOString().replace("T", " ").replace("Z", "000"), ...columns };
  const python = join(await ensureIronic(), "python");
  await run(python, ["-c", UPDATE, join(dirname(log), "ironic.db"), uuid, JSON.stringify(stamped)]);
}
