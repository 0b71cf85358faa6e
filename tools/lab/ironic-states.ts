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

const REPORT = `
import sqlite3, sys
path, uuid, component, version = sys.argv[1:]
with sqlite3.connect(path, timeout=60) as database:
    database.execute("""replace into firmware_information (node_id, component, initial_version, current_version, version)
        select id, ?, ?, ?, '1.0' from nodes where uuid = ?""", [component, version, version, uuid])`;

/** Writes the version that a BMC would report for a component. The fake firmware interface reports none. */
export async function forceFirmware({ log }: { log: string }, uuid: string, component: string, version: string) {
  const python = join(await ensureIronic(), "python");
  await run(python, ["-c", REPORT, join(dirname(log), "ironic.db"), uuid, component, version]);
}

const SETTING = `
import json, sqlite3, sys
path, uuid, columns = sys.argv[1], sys.argv[2], json.loads(sys.argv[3])
with sqlite3.connect(path, timeout=60) as database:
    database.execute(f"""replace into bios_settings (node_id, version, created_at, {', '.join(columns)})
        select id, '1.1', datetime(), {', '.join('?' for name in columns)} from nodes where uuid = ?""",
        [*(json.dumps(value) if isinstance(value, list) else value for value in columns.values()), uuid])`;

/** Writes a BIOS setting as Ironic would cache it from a BMC, with any columns of its registry. */
export async function forceBios({ log }: { log: string }, uuid: string, columns: { name: string; value: string }) {
  const python = join(await ensureIronic(), "python");
  await run(python, ["-c", SETTING, join(dirname(log), "ironic.db"), uuid, JSON.stringify(columns)]);
}
