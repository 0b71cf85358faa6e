// A site's two services: what they run, and starting them until they answer.
import type { ChildProcess } from "node:child_process";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { ProviderError } from "../core/runtime/errors";
import { agentFolder } from "./agent";
import { credentialsOf, listNodes } from "./api";
import { ensureCertificates, ensureLogin, loginConfig, tlsConfig } from "./credentials";
import { databaseFile } from "./database";
import { makeFolder, readIfThere, remove, shortDigest, writeIfChanged } from "./files";
import { endpointOf, filesUrlOf, type Progress, type Settings, type SiteFolder } from "./folder";
import {
  databaseConfig,
  GRUB_MENU,
  grubMenuConfig,
  logConfig,
  policyConfig,
  renderConfig,
  standaloneConfig,
  virtualMediaConfig,
  WORK_FOLDERS,
} from "./ironic-config";
import { lastLines } from "./logs";
import { isListening } from "./ports";
import { logFile, outputFile, pidOf, type Service, type ServiceName, startService, stopService } from "./processes";
import { binOf, shipped } from "./python";

const START_MS = 5 * 60_000;
const HEADER = "# `site up` writes this file. Put your own options in local.conf, which overrides it.\n";

export const TITLES: Record<ServiceName, string> = { ironic: "Ironic", files: "the file server" };
export const portOf = (settings: Pick<Settings, "port" | "httpPort">, name: ServiceName) =>
  name === "ironic" ? settings.port : settings.httpPort;

export function fileServerCommand(
  bin: string,
  where: { address: string; port: number; folder: string; database: string; log: string },
): Service["command"] {
  const { address, port, folder, database, log } = where;
  return [join(bin, "python"), "-I", shipped("file_server.py"), address, String(port), folder, database, log];
}

const grubMenuFile = (site: SiteFolder) => site.path("grub.template");

function configOf(site: SiteFolder, settings: Settings): string {
  const urls = { endpoint: endpointOf(settings), filesUrl: filesUrlOf(settings) };
  return renderConfig([
    standaloneConfig(site.root, settings.address, settings.port),
    databaseConfig(databaseFile(site, settings.ironic)),
    loginConfig(credentialsOf(site)),
    tlsConfig(credentialsOf(site)),
    virtualMediaConfig({ ...urls, agentFolder: agentFolder(site, settings.agent) }),
    grubMenuConfig(grubMenuFile(site)),
    policyConfig(settings.shred),
    logConfig(logFile(site, "ironic")),
  ]);
}

export function servicesOf(site: SiteFolder, settings: Settings): Service[] {
  const bin = binOf(site, settings.python);
  const local = readIfThere(site.path("local.conf"));
  const configFiles = ["ironic.conf", ...(local === undefined ? [] : ["local.conf"])];
  const launcher = shipped("run_ironic.py");
  const served = {
    address: settings.address,
    port: settings.httpPort,
    folder: site.path("http"),
    database: databaseFile(site, settings.ironic),
    log: logFile(site, "files"),
  };
  return [
    {
      name: "ironic",
      command: [
        join(bin, "python"),
        "-I",
        launcher,
        ...configFiles.flatMap((name) => ["--config-file", site.path(name)]),
      ],
      version: shortDigest(JSON.stringify([bin, configOf(site, settings), local, readIfThere(launcher)])),
    },
    {
      name: "files",
      command: fileServerCommand(bin, served),
      version: shortDigest(JSON.stringify([bin, served, readIfThere(shipped("file_server.py"))])),
    },
  ];
}

async function waitToListen(site: SiteFolder, settings: Settings, name: ServiceName): Promise<void> {
  const deadline = Date.now() + START_MS;
  const ca = name === "ironic" ? readIfThere(credentialsOf(site).caCert) : undefined;
  while (!(await isListening(settings.address, portOf(settings, name), ca))) {
    if (!pidOf(site, name) || Date.now() > deadline) {
      const output = await lastLines(site, [logFile(site, name), outputFile(site, name)], 10);
      throw new ProviderError(`Could not start ${TITLES[name]}. Its log ends:\n${output}`);
    }
    await sleep(200);
  }
}

/** Starts each service that is not running, and waits for both to answer. On a failure it stops what it started. */
export async function startServices(site: SiteFolder, settings: Settings, progress: Progress): Promise<ChildProcess[]> {
  const python = join(binOf(site, settings.python), "python");
  await ensureLogin(python, credentialsOf(site));
  await ensureCertificates(python, credentialsOf(site), settings.address);
  // A crash can leave half-built ISOs there.
  if (!pidOf(site, "ironic")) remove(site.path("tmp"));
  for (const name of WORK_FOLDERS) makeFolder(site.path(name));
  writeIfChanged(grubMenuFile(site), GRUB_MENU);
  writeIfChanged(site.path("ironic.conf"), HEADER + configOf(site, settings));

  const services = servicesOf(site, settings);
  const stopped = services.filter(({ name }) => !pidOf(site, name));
  const children: ChildProcess[] = [];
  try {
    for (const service of stopped) {
      progress(`Starting ${TITLES[service.name]}`);
      children.push(startService(site, service));
    }
    for (const { name } of services) await waitToListen(site, settings, name);
    await listNodes(site, settings);
    return children;
  } catch (error) {
    for (const { name } of stopped) await stopService(site, name);
    throw error;
  }
}
