// One stack, as the Pulumi CLI tells of it. Each question costs a command, so each is asked once.
import { readFile } from "node:fs/promises";
import { ProviderError } from "../core/runtime/errors";
import { parseUrn } from "../core/runtime/urn";
import { type Bag, child, isBag } from "../core/runtime/values";
import { keptGuards } from "../core/safety/guards";
import { GUARDS_KEY } from "../hosts/dynamic/context";
import { findManifest } from "../project";
import { type StackState, selectedStack, stackConfig, stackState } from "./pulumi";

export class Stack {
  private readonly asked: { state?: Promise<StackState>; config?: Promise<Bag> } = {};

  /** Without a name, it is the selected stack. */
  constructor(
    readonly name: string | undefined,
    readonly configFile?: string,
  ) {}

  /** With its secrets. */
  state(): Promise<StackState> {
    this.asked.state ??= stackState(this.name, "--show-secrets");
    return this.asked.state;
  }

  /** The `baremetal:` settings. */
  config(): Promise<Bag> {
    this.asked.config ??= stackConfig(this.name, this.configFile);
    return this.asked.config;
  }

  /** The settings of the dynamic host, which records its guards in each resource's inputs. */
  async dynamicConfig(): Promise<Bag> {
    const [config, { resources }] = [await this.config(), await this.state()];
    return { ...config, ...keptGuards(config, resources.map(({ inputs }) => inputs?.[GUARDS_KEY]).filter(isBag)) };
  }

  /** The names in its URNs. `urn` is one of them, if the caller has one. */
  async names(urn?: string): Promise<{ project: string; stack: string }> {
    const known = urn ?? (await this.state().then((state) => [...state.resources, ...state.pendingCreates][0]?.urn));
    if (known) return { project: parseUrn(known).project, stack: parseUrn(known).stack };
    // A full name is "organization/project/stack".
    const parts = (this.name ?? (await selectedStack()) ?? "").split("/");
    const [stack = "", ofName] = [parts.at(-1), parts.length === 3 ? parts[1] : undefined];
    const manifest = findManifest(process.cwd());
    const project =
      ofName ?? (manifest && child((await import("yaml")).parse(await readFile(manifest, "utf8")), "name"));
    if (!project) throw new ProviderError("There is no Pulumi project here. Run the command in the project's folder.");
    return { project: String(project), stack };
  }
}
