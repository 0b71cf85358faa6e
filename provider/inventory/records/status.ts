import { isInUse } from "../formats/states";
import { mapping } from "../options";
import type { Roster } from "../roster";
import type { Layout } from "./layout";
import type { HostRecord } from "./record";
import { RANK } from "./vocabulary";

const RUNNING =
  /^(deployed|provisioned|running|installed os|live|(in )?(use|production|prod|service)|used|yes|true|a[ck]tiv[eo]?|actif|online|up|decommissioning)$/;
/** What sheets, NetBox, MAAS, Ironic and Metal3 call a machine that has nothing to keep. */
const IDLE =
  /^(|n\/?a|none|null|[—–]|no|false|new|free|spare|idle|unused|empty|ready|available|planned|staged|ordered|delivered|received|racked|inventory|(in )?stock|decommissioned|enroll(ed)?|verifying|manageable|registering|preparing|commissioning|(clean|inspect)(ing| wait| failed)|to (deploy|install)|neu|frei|libre|disponible)$/;

/** Whether a status says that the machine is in use. One that is not known either way fails the host. */
export function isRunning(layout: Layout, record: HostRecord, roster: Roster): boolean {
  const statuses = layout.all("state").map((column) => {
    const cell = record.cell(column);
    const text = (cell.isScalar && cell.loose()?.toLowerCase()) || "";
    return { column, cell, text, words: text.replace(/[\s_-]+/g, " ").trim() };
  });
  const inUse = statuses.find(({ text, words }) => RUNNING.test(words) || isInUse(text));
  if (inUse?.column.rank === RANK.bare) {
    roster.warn(
      `in use by its status, so it is never cleaned or deployed; if that is wrong, give ${mapping(inUse.column.heading, "ignore")}`,
    );
  }
  const unknown = inUse ? undefined : statuses.find(({ words }) => !IDLE.test(words));
  if (unknown) {
    roster.refuse(
      "alreadyDeployed",
      unknown.cell,
      `the status "${unknown.text.slice(0, 40)}" does not tell whether the machine is in use; write "in use" or "available", or give ${mapping(unknown.column.heading, "ignore")}`,
      `an unknown ${unknown.column.heading}`,
    );
  }
  return inUse !== undefined;
}
