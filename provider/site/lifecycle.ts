// `site up` and `site down`. `up` gets all that it needs ready before it stops anything, and goes back if it fails.
import { once } from "node:events";
import { existsSync } from "node:fs";
import { ProviderError } from "../core/runtime/errors";
import { agentFolder, findAgent, installAgent, isUrl, lacksEsp, PUBLISHED_AGENT } from "./agent";
import { requireIdle } from "./api";
import { databaseVersion, makeDatabase } from "./database";
import { remove, removeAllBut, writeIfChanged } from "./files";
import {
  type Addresses,
  endpointOf,
  filesUrlOf,
  type Progress,
  requireSpace,
  type Settings,
  type SiteFolder,
} from "./folder";
import { requireFreePort } from "./ports";
import { isOutdated, pidOf, SERVICES, stopService } from "./processes";
import { type Purpose, requirePrograms } from "./programs";
import { binOf, installedIronic, installIntoSite, lockId } from "./python";
import { portOf, servicesOf, startServices } from "./services";

export const DEFAULT_PORTS = { port: 6385, httpPort: 6180 };

/** What the command line asks for. What it leaves out stays as the site has it. */
export interface Request extends Addresses {
  shred?: boolean;
  agentSource?: string;
}

const runningServices = (site: SiteFolder) => SERVICES.filter((name) => pidOf(site, name));

/** This file is there from `site up` to `site down`, so it tells a crash or a reboot from a stop. */
const upMarker = (site: SiteFolder) => site.path("run", "up");
export const shouldBeUp = (site: SiteFolder) => existsSync(upMarker(site));

async function requireAddresses(site: SiteFolder, saved: Settings | undefined, request: Request): Promise<void> {
  const running = runningServices(site);
  const urlsOf = (addresses: Addresses) => `${endpointOf(addresses)} and ${filesUrlOf(addresses)}`;
  if (saved && running.length > 0 && urlsOf(saved) !== urlsOf(request)) {
    throw new ProviderError(
      `${site.root} already holds a site, which runs at ${urlsOf(saved)}. For a second site, give another folder with --dir. To move this one, run \`site down\` first.`,
    );
  }
  for (const name of SERVICES.filter((name) => !running.includes(name))) {
    // What a crash left of the service may still hold its port.
    await stopService(site, name);
    await requireFreePort(request.address, portOf(request, name), name === "ironic" ? "--port" : "--http-port");
  }
}

/** Installs the agent and Ironic beside those in use, unless the site has them. */
async function install(site: SiteFolder, saved: Settings | undefined, request: Request, progress: Progress) {
  const source = request.agentSource ?? saved?.agentSource ?? PUBLISHED_AGENT;
  const installed = await installedIronic(site);
  const isSameSource = request.agentSource
    ? isUrl(source) && source === saved?.agentSource
    : saved?.agentSource !== undefined || saved?.ironic === installed;
  const agent =
    saved && isSameSource && existsSync(agentFolder(site, saved.agent))
      ? { id: saved.agent, parts: [] }
      : await findAgent(source);
  const isNewAgent = !existsSync(agentFolder(site, agent.id));

  const purposes: Purpose[] = ["running"];
  if (!installed) purposes.push("installing");
  if (isNewAgent && lacksEsp(agent)) purposes.push("makingEsp");
  await requirePrograms(purposes);
  if (isNewAgent) await installAgent(site, agent, progress);
  return { agent: agent.id, python: lockId(), ironic: installed ?? (await installIntoSite(site, progress)) };
}

async function switchTo(site: SiteFolder, settings: Settings, saved: Settings | undefined, progress: Progress) {
  const from = databaseVersion(site, settings.ironic);
  const isNewDatabase = from !== settings.ironic;
  const running = runningServices(site);
  const outdated = servicesOf(site, settings).filter(
    (service) => running.includes(service.name) && (isNewDatabase || isOutdated(site, service)),
  );
  if (running.length < SERVICES.length || outdated.length > 0) requireSpace(site.root, "starting the site");
  if (outdated.length > 0) {
    if (!(await site.tryLock("foreground"))?.close()) {
      throw new ProviderError(
        "Not restarting the site for its new settings: it runs under `site up --foreground`. Stop that command or its systemd unit, and run this one again.",
      );
    }
    if (running.includes("ironic")) await requireIdle(site, settings, "Not restarting the site for its new settings");
    progress("Stopping the site, to restart it with its new settings");
  }
  for (const { name } of outdated) await stopService(site, name);

  try {
    const bin = binOf(site, settings.python);
    if (isNewDatabase) await makeDatabase(site, { bin, version: settings.ironic, from }, progress);
    site.save(settings);
    writeIfChanged(upMarker(site), "");
    return await startServices(site, settings, progress);
  } catch (error) {
    if (from && isNewDatabase) remove(site.path("database", settings.ironic));
    if (saved) site.save(saved);
    if (saved && outdated.length > 0) {
      progress("Going back to the earlier settings");
      await startServices(site, saved, progress).catch(() =>
        progress("The earlier settings failed too, so the site is down. `site logs` shows why"),
      );
    }
    throw error;
  }
}

/** Brings the site up as asked, and returns the processes that it had to start. */
export function up(site: SiteFolder, request: Request, progress: Progress, beforeStart = () => {}) {
  return site.exclusively(async () => {
    const saved = site.savedSettings();
    await requireAddresses(site, saved, request);
    // A killed run may have left half a download, which takes space that this run needs.
    remove(site.path("staging"));
    try {
      const settings: Settings = {
        format: 1,
        shred: false,
        ...saved,
        ...request,
        ...(await install(site, saved, request, progress)),
      };
      beforeStart();
      const started = await switchTo(site, settings, saved, progress);
      removeAllBut(site.path("agent"), settings.agent);
      removeAllBut(site.path("python"), settings.python);
      return { settings, started };
    } finally {
      remove(site.path("staging"));
    }
  });
}

async function stop(site: SiteFolder): Promise<void> {
  for (const name of SERVICES) await stopService(site, name);
}

/** Returns whether anything was running. */
export function down(site: SiteFolder, force: boolean, progress: Progress): Promise<boolean> {
  return site.exclusively(async () => {
    const running = runningServices(site);
    if (running.length === 0) site.settings();
    else if (!force && running.includes("ironic")) await requireIdle(site, site.settings(), "Not stopping the site");
    if (running.length > 0) progress("Stopping the site");
    remove(upMarker(site));
    await stop(site);
    return running.length > 0;
  });
}

/** Brings the site up, and stays until a signal or `site down` stops it. If a service ends by itself, it fails. */
export async function upInForeground(
  site: SiteFolder,
  request: Request,
  progress: Progress,
  whenUp: (settings: Settings) => Promise<void>,
): Promise<void> {
  const ends: Promise<unknown>[] = [];
  const { settings, started } = await up(site, request, progress, () => {
    if (runningServices(site).length > 0) {
      throw new ProviderError(
        `${site.root} already holds a site that is running. Run \`site down\` first. For a second site, give another folder with --dir.`,
      );
    }
    // Until now a signal could simply end this process. From here on there are services to stop first.
    for (const name of ["SIGINT", "SIGTERM", "SIGHUP"])
      ends.push(once(process, name).then(() => remove(upMarker(site))));
  });
  const lock = await site.tryLock("foreground");
  try {
    for (const child of started) child.ref();
    ends.push(...started.map(async (child) => child.exitCode ?? child.signalCode ?? once(child, "exit")));
    await whenUp(settings);
    await Promise.race(ends);
    if (shouldBeUp(site)) throw new ProviderError("A service of the site ended by itself. Run `site logs` to see why.");
  } finally {
    await stop(site);
    lock?.close();
  }
}
