import { messageOf, ProviderError } from "../core/runtime/errors";
import type { Operation } from "../core/runtime/operation";
import { child } from "../core/runtime/values";
import { removalSettings } from "../core/safety/removals";
import { GUARDS_KEY, tokenOf } from "../hosts/dynamic/context";
import { Denied } from "../ironic/client/answers";
import { clientOf } from "../ironic/client/client";
import { connection, LoginRefused } from "../ironic/client/connection";
import { NEWEST, OLDEST } from "../ironic/client/versions";
import { onHost } from "../libvirt/client/host";
import { findManifest } from "../project";
import type { Command, Invocation } from "./command";
import { type ResourceState, selectedStack, stackConfig, stackState } from "./pulumi";
import { configured, NOTHING_CONFIGURED } from "./services";
import { oneLine } from "./table";

const CHECK_MS = 15_000;

/** Says what it found, or throws why it failed. */
type Check = (operation: Operation) => Promise<string>;

const IRONIC: Record<string, Check> = {
  async endpoint(operation) {
    await clientOf(operation).version(operation);
    const { origin } = await connection(operation.session).describe(operation);
    return `${await clientOf(operation).endpoint(operation)} (from ${origin})`;
  },
  async login(operation) {
    // Ironic tells its version to anyone, so only a real read proves a login.
    await clientOf(operation).page("nodes", { query: { limit: 1, fields: "uuid" } }, operation);
    return `${(await connection(operation.session).describe(operation)).login}; may list nodes`;
  },
  async version(operation) {
    const version = await clientOf(operation).version(operation);
    return `Ironic API ${version}; the provider speaks 1.${OLDEST} to 1.${NEWEST}`;
  },
  async drivers(operation) {
    const drivers = await clientOf(operation).drivers(operation).catch(Denied.ignore);
    if (!drivers)
      return "not checked: only a reader of the whole system may list them, which the provider does not need";
    if (drivers.length === 0) throw new ProviderError("No conductor has registered with Ironic. Check that one runs.");
    return drivers.join(", ");
  },
};

/** libvirt counts a version as major * 1,000,000 + minor * 1,000 + patch. */
const dotted = (version: number) => [1e6, 1e3, 1].map((unit) => Math.floor(version / unit) % 1000).join(".");

const libvirt: Check = (operation) =>
  onHost(operation, async (host) => {
    const [name, library] = [await host.call("hostname"), await host.call("libraryVersion")];
    return `libvirt ${dotted(library)} on ${name}, hypervisor ${dotted(await host.call("hypervisorVersion"))}`;
  });

class Report {
  failed = false;
  private readonly printed = new Set<string>();

  constructor(private readonly invocation: Invocation) {}

  line(verdict: "ok" | "warn" | "FAIL" | "skip", name: string, text: string): void {
    this.printed.add(name);
    this.failed ||= verdict === "FAIL";
    this.invocation.print(`${verdict.padEnd(4)}  ${name.padEnd(8)}  ${oneLine(text)}`);
  }

  /** Prints the line of a check, and tells whether it passed. */
  async check(name: string, check: Check): Promise<boolean> {
    try {
      this.line("ok", name, this.invocation.reword(await this.invocation.operate(CHECK_MS, check)));
      return true;
    } catch (error) {
      const isLogin = name === "endpoint" && error instanceof Error && error.cause instanceof LoginRefused;
      if (isLogin) this.line("skip", name, "cannot be checked without a login");
      this.line("FAIL", isLogin ? "login" : name, messageOf(error));
      return false;
    }
  }

  /** Runs checks that each need the one before. */
  async chain(checks: Record<string, Check>): Promise<void> {
    let passing = true;
    for (const [name, check] of Object.entries(checks)) {
      if (passing) passing = await this.check(name, check);
      else if (!this.printed.has(name)) this.line("skip", name, "needs the checks above");
    }
  }
}

const HOLDS_DATA = { "baremetal:ironic:Deployment": "deployed machine", "baremetal:libvirt:Volume": "volume" };

/** Looks at the stack that is named, or else at the selected one of the project here. */
async function checkGuard(report: Report, name: string | undefined): Promise<void> {
  if (!name && !(findManifest(process.cwd()) && (await selectedStack()))) return;
  try {
    const [{ resources }, config] = [await stackState(name), await stackConfig(name)];
    const isSet = (settings: unknown) => String(child(settings, "requirePlan")) === "true";
    const providers = new Map(resources.map(({ urn, id, inputs }) => [`${urn}::${id}`, inputs]));
    // What state records stays on until the config says `false`.
    const isGuarded = ({ provider = "", inputs }: ResourceState) =>
      isSet(config) || (config.requirePlan == null && (isSet(providers.get(provider)) || isSet(inputs?.[GUARDS_KEY])));
    const holding = resources.filter(({ type, external }) => tokenOf(type) in HOLDS_DATA && !external);
    const open = holding.filter((one) => !isGuarded(one));
    const atRisk = Object.entries(HOLDS_DATA).flatMap(([token, noun]) => {
      const count = open.filter(({ type }) => tokenOf(type) === token).length;
      return count > 0 ? [`${count} ${noun}${count === 1 ? "" : "s"}`] : [];
    });
    if (holding.length === 0) report.line("ok", "guard", "the stack has no deployed machines or volumes");
    else if (open.length === 0)
      report.line("ok", "guard", "requirePlan is set: only a saved plan permits an erase or an interrupt");
    else if (!removalSettings(config).allowRemovals) {
      report.line("ok", "guard", "`pulumi up` erases only for an edit that allows it, or a removal that is named");
    } else {
      report.line(
        "warn",
        "guard",
        `allowRemovals is set, so a program that ends early can erase ${atRisk.join(" and ")} in \`pulumi up\`. Outside a lab, run \`pulumi config rm baremetal:allowRemovals\`.`,
      );
    }
  } catch (error) {
    report.line("skip", "guard", messageOf(error));
  }
}

export const doctor: Command = {
  summary: "check the endpoint, login, version and drivers of Ironic, and libvirt",
  description:
    "Checks that the provider can work with these settings, a line for each check. It changes nothing.\nA service that is not configured is skipped. The exit code is 1 if a check fails.\nIn a Pulumi project, it also warns if allowRemovals puts the stack's machines or volumes at risk.",
  options: {},
  connects: true,
  async run(invocation) {
    const services = await invocation.operate(CHECK_MS, configured);
    const report = new Report(invocation);
    if (services.ironic) await report.chain(IRONIC);
    else if (services.libvirt) report.line("skip", "endpoint", "no Ironic is configured");
    else report.line("FAIL", "endpoint", NOTHING_CONFIGURED);
    if (services.libvirt) await report.check("libvirt", libvirt);
    else report.line("skip", "libvirt", "no libvirt daemon is configured");
    await checkGuard(report, invocation.values("stack").at(-1));
    return report.failed ? 1 : 0;
  },
};
