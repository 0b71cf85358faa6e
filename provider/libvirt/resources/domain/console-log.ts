import { posix } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { messageOf } from "../../../core/runtime/errors";
import type { WriteOperation } from "../../../core/runtime/operation";
import { scrub } from "../../../core/schema/secrets";
import { changeHost, type WriteHost } from "../../client/host";
import { ignore } from "../../client/rpc/errors";
import { Xml } from "../../client/xml";
import { probe } from "../storage/probe";

const READ_MS = 15_000;
const BYTES = 64 * 1024;
const LINES = 20;

/** The log is on the libvirt host, and libvirt hands a file over only as a pool's volume. */
function readEnd(host: WriteHost, path: string): Promise<string | undefined> {
  const folder = posix.dirname(path);
  return host.inTurn("alone", `the logs in ${folder}`, () =>
    probe(host, folder, async (pool) => {
      const volume = { pool: pool.name, name: posix.basename(path) };
      const described = await host.call("volumeXml", volume, 0).catch(ignore());
      const length = described ? (Xml.parse(described).number("capacity") ?? 0) : 0;
      const chunks: Buffer[] = [];
      const wanted = Math.min(length, BYTES);
      if (wanted > 0) await host.download(volume, wanted, (data) => chunks.push(data), length - wanted);
      return Buffer.concat(chunks).toString();
    }),
  );
}

/** For an error: the last lines that the guest printed. It works after the operation has timed out. */
export async function endOfConsoleLog(operation: WriteOperation, definition: Xml): Promise<string> {
  const path = definition.get("devices/serial/log@file") ?? definition.get("devices/console/log@file");
  if (!path) return "Set console: { logFile } to see here what the guest printed.";
  try {
    const text = await operation.aside(READ_MS, (aside) => changeHost(aside, (host) => readEnd(host, path)));
    const lines = scrub(stripVTControlCharacters(text ?? "").replace(/\r+\n?/g, "\n"), operation.secrets)
      .split("\n")
      .filter((line) => line.trim());
    if (lines.length === 0) return `Its console log, ${path}, is empty.`;
    return [`The end of its console log, ${path}:`, ...lines.slice(-LINES).map((line) => `  ${line}`)].join("\n");
  } catch (error) {
    return `Its console log, ${path}, could not be read: ${messageOf(error)}`;
  }
}
