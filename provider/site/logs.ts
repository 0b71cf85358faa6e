// Shows the site's logs without its password or an agent's token, which Ironic logs when `debug` is on.
import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { createInterface } from "node:readline";
import { scrub } from "../core/schema/secrets";
import { credentialsOf } from "./api";
import { readIfThere } from "./files";
import type { SiteFolder } from "./folder";

const TOKEN = /(agent[-_](?:secret_)?token\\?['"]?\s*[=:]\s*\\?['"]?)[\w-]+/gi;

/** The last `count` lines of each file. With `follow`, the lines go on until the reader stops. */
export async function* tail(site: SiteFolder, files: string[], count: number, follow = false): AsyncIterable<string> {
  const secrets = [readIfThere(credentialsOf(site).password) ?? ""];
  const paths = follow ? files : files.filter((file) => existsSync(file));
  const child = spawn("tail", [`--lines=${count}`, ...(follow ? ["-F", `--pid=${process.pid}`] : []), ...paths], {
    stdio: ["ignore", "pipe", "ignore"],
  });
  try {
    for await (const line of createInterface({ input: child.stdout })) {
      // Anybody on the network can put text into a log by asking for a URL.
      yield scrub(line, secrets)
        .replace(TOKEN, "$1[secret]")
        .replace(/[^\P{Cc}\t]/gu, " ");
    }
  } finally {
    child.kill();
  }
}

export async function lastLines(site: SiteFolder, files: string[], count: number): Promise<string> {
  const lines: string[] = [];
  for await (const line of tail(site, files, count)) lines.push(line);
  return lines.join("\n");
}
