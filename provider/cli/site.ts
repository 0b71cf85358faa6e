import { isIP } from "node:net";
import { ProviderError } from "../core/runtime/errors";
import { compact } from "../core/runtime/values";
import { credentialsInUrls } from "../core/schema/credentials";
import { agentSourceOf, isUrl } from "../site/agent";
import { connectionTo, credentialsOf } from "../site/api";
import { readIfThere } from "../site/files";
import { defaultFolder, endpointOf, namingFullDisk, type Settings, SiteFolder } from "../site/folder";
import { addImage } from "../site/images";
import { DEFAULT_PORTS, down, type Request, up, upInForeground } from "../site/lifecycle";
import { tail } from "../site/logs";
import { logFile, outputFile, SERVICES } from "../site/processes";
import { type Command, type Invocation, type Option, UsageError } from "./command";
import { readStackFor, setPlainConfig, writeConnection } from "./site-stack";
import { describeSite, siteStatus } from "./site-status";
import { table } from "./table";

const OPTIONS = {
  dir: { value: "FOLDER", help: "the site's folder; the default is ~/.local/share/pulumi-baremetal/site" },
  address: { value: "IP", help: "up: this host's address on the network of the machines and their BMCs" },
  port: { value: "PORT", help: `up: Ironic's port; the default is ${DEFAULT_PORTS.port}` },
  "http-port": { value: "PORT", help: `up: the file server's port; the default is ${DEFAULT_PORTS.httpPort}` },
  agent: { value: "FOLDER|URL", help: "up: the agent's kernel and ramdisk; the default is OpenStack's build" },
  shred: { help: "up: cleaning erases all of each disk, and not only its metadata" },
  "no-shred": { help: "up: go back to erasing only metadata" },
  foreground: { help: "up: stay until a signal stops the site, as systemd expects" },
  stack: { value: "NAME", short: "s", help: "up, add: write the connection, or `image`, into this stack's config" },
  force: { help: "down: stop even while nodes are busy" },
  json: { help: "status, add: print JSON" },
  lines: { value: "N", short: "n", help: "logs: how many lines of each log; the default is 100" },
  follow: { short: "f", help: "logs: keep printing new lines" },
} satisfies Record<string, Option>;

function numberOf({ values }: Invocation, option: string, most: number): number | undefined {
  const text = values(option).at(-1);
  if (text === undefined) return undefined;
  if (/^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= most) return Number(text);
  throw new UsageError(`--${option} must be a number from 1 to ${most}`);
}

async function parseAddress(given: string): Promise<{ address: string; isLoopback: boolean }> {
  const { default: ipaddr } = await import("ipaddr.js");
  const text = given.replace(/^\[(.*)\]$/, "$1");
  const address = isIP(text) && !text.includes("%") ? ipaddr.process(text) : undefined;
  if (!address || ["unspecified", "multicast", "broadcast"].includes(address.range())) {
    throw new UsageError(`--address must be one IP address of this host, such as 192.0.2.10, and not "${given}"`);
  }
  return { address: address.toString(), isLoopback: address.range() === "loopback" };
}

async function requestOf(invocation: Invocation, folder: string): Promise<Request> {
  const { values, has, note } = invocation;
  const saved = new SiteFolder(folder).savedSettings();
  const given = values("address").at(-1) ?? saved?.address;
  if (given === undefined) throw new UsageError("A new site needs --address, with the IP address that machines reach");
  const { address, isLoopback } = await parseAddress(given);
  const port = numberOf(invocation, "port", 65535) ?? (saved ?? DEFAULT_PORTS).port;
  const httpPort = numberOf(invocation, "http-port", 65535) ?? (saved ?? DEFAULT_PORTS).httpPort;
  if (port === httpPort) throw new UsageError("--port and --http-port must differ");
  if (has("shred") && has("no-shred")) throw new UsageError("Give --shred or --no-shred, not both");
  const agent = values("agent").at(-1);
  if (agent && isUrl(agent) && credentialsInUrls(agent).length > 0) {
    throw new UsageError("--agent holds a login, which other users can read in a command line. Give a folder instead");
  }
  if (isLoopback && has("address")) note(`warning: no other machine can reach ${address}.`);
  const shred = has("shred") || has("no-shred") ? has("shred") : undefined;
  return compact({ address, port, httpPort, shred, agentSource: agent && agentSourceOf(agent) });
}

interface Action {
  options: (keyof typeof OPTIONS)[];
  /** How many words may follow it. */
  words?: number;
  run(invocation: Invocation, folder: string, word: string | undefined): Promise<number>;
}

async function runUp(invocation: Invocation, folder: string): Promise<number> {
  const { values, has, print, note } = invocation;
  const request = await requestOf(invocation, folder);
  const site = SiteFolder.claim(folder);
  const stack = values("stack").at(-1);
  const config = stack && (await readStackFor(stack, endpointOf(request), readIfThere(credentialsOf(site).caCert)));

  async function whenUp(settings: Settings) {
    print(describeSite(await siteStatus(site)));
    if (!stack || !config) return;
    await writeConnection(stack, config, connectionTo(site, settings));
    print(`\nThe config of the stack "${stack}" has the site's endpoint, CA and login.`);
  }
  if (has("foreground")) await upInForeground(site, request, note, whenUp);
  else await whenUp((await up(site, request, note)).settings);
  return 0;
}

async function runDown({ has, print, note }: Invocation, folder: string): Promise<number> {
  const wasRunning = await down(new SiteFolder(folder), has("force"), note);
  print(wasRunning ? "The site is down. `site up` starts it again, with its nodes." : "The site was not running.");
  return 0;
}

async function runStatus({ has, print }: Invocation, folder: string): Promise<number> {
  const status = await siteStatus(new SiteFolder(folder));
  print(has("json") ? JSON.stringify(status, undefined, 2) : describeSite(status));
  return status.running ? 0 : 1;
}

async function runLogs(invocation: Invocation, folder: string, which: string | undefined): Promise<number> {
  const names = SERVICES.filter((name) => which === undefined || name === which);
  if (names.length === 0) throw new UsageError(`There is no log "${which}"; there are ${SERVICES.join(" and ")}`);
  const site = new SiteFolder(folder);
  site.settings();
  // A service prints outside its log only when something is badly wrong.
  const files = names.flatMap((name) => [logFile(site, name), ...[outputFile(site, name)].filter(readIfThere)]);
  for await (const line of tail(site, files, numberOf(invocation, "lines", 1e9) ?? 100, invocation.has("follow"))) {
    invocation.print(line);
    if (process.stdout.errored) break;
  }
  return 0;
}

async function runAdd({ values, has, print, note }: Invocation, folder: string, file: string | undefined) {
  if (file === undefined) throw new UsageError("Give the image's file: `site add FILE`");
  const image = await addImage(new SiteFolder(folder), file, note);
  print(has("json") ? JSON.stringify(image, undefined, 2) : table(Object.entries(image)));
  const stack = values("stack").at(-1);
  if (stack) {
    await setPlainConfig(stack, { "image.source": image.source, "image.checksum": image.checksum });
    note(`The config of the stack "${stack}" has both as \`image\`.`);
  }
  return 0;
}

const ACTIONS = new Map<string, Action>([
  [
    "up",
    { options: ["address", "port", "http-port", "agent", "shred", "no-shred", "foreground", "stack"], run: runUp },
  ],
  ["down", { options: ["force"], run: runDown }],
  ["status", { options: ["json"], run: runStatus }],
  ["logs", { options: ["lines", "follow"], words: 1, run: runLogs }],
  ["add", { options: ["stack", "json"], words: 1, run: runAdd }],
]);

export const site: Command = {
  summary: "Run an Ironic and an image server on this host",
  words: "up|down|status|logs [ironic|files]|add FILE",
  description: [
    "A site is Ironic and a file server, kept in one private folder and run as you. It needs BMCs with Redfish\n" +
      "virtual media, and a network with DHCP.",
    table(
      [
        ["up", "installs and starts the site; it remembers its options, and running it again changes nothing"],
        ["down", "stops the site, unless nodes are busy"],
        ["status", "shows the site's state; the exit code is 1 unless it runs"],
        ["logs", "prints the end of the site's logs"],
        ["add", "serves an image, and prints the source and checksum for a Deployment's `image`"],
      ],
      "  ",
    ),
  ].join("\n\n"),
  options: OPTIONS,
  connects: false,
  async run(invocation) {
    const [name = "", ...words] = invocation.words;
    const action = ACTIONS.get(name);
    if (!action) throw new UsageError(`After \`site\`, give one of ${[...ACTIONS.keys()].join(", ")}`);
    if (words.length > (action.words ?? 0)) throw new UsageError(`\`site ${name}\` cannot use "${words.at(-1)}"`);
    for (const option of Object.keys(OPTIONS).filter(invocation.has)) {
      if (!["dir", ...action.options].includes(option)) throw new UsageError(`\`site ${name}\` has no --${option}`);
      if (invocation.values(option).includes("")) throw new UsageError(`--${option} is empty`);
    }
    if (process.platform !== "linux")
      throw new ProviderError(
        "A site runs only on Linux. Run this command on a Linux host that the machines can reach.",
      );
    const folder = invocation.values("dir").at(-1) ?? defaultFolder();
    // The database holds BMC passwords. Ironic and uv inherit this mask.
    process.umask(0o077);
    return action.run(invocation, folder, words[0]).catch((error) => {
      throw namingFullDisk(folder, error);
    });
  },
};
