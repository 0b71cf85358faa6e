import { z } from "zod";
import { ProviderError, Transient } from "../../../core/runtime/errors";
import { Operation } from "../../../core/runtime/operation";
import type { Session } from "../../../core/runtime/session";
import { flatten } from "../../../core/runtime/text";
import { valueAt } from "../../../core/runtime/values";
import { type Address, parseAddress } from "./address";
import { type Catalogue, catalogue, ironicsIn, locateIn, selectedIn } from "./catalogue";
import type { HttpRequest, HttpResponse } from "./exchange";
import { ConnectionLost, LoginRefused } from "./failures";
import type { KeystoneMethod } from "./keystone-request";
import { Link } from "./link";
import type { Headers, Login, Sight } from "./login";
import { type Settings, serverOf } from "./settings";

const issued = z.object({
  token: z.object({
    issued_at: z.string(),
    expires_at: z.string(),
    project: z.object({ id: z.string() }).optional(),
    system: z.object({}).optional(),
    roles: z.array(z.object({ name: z.string() })).default([]),
    catalog: catalogue.optional(),
  }),
});

interface Token {
  headers: Headers;
  /** By this machine's clock, which may differ from Keystone's. */
  renewAt: number;
  catalog: Catalogue | undefined;
  sight: Sight;
}

function sightOf({ project, system, roles }: z.output<typeof issued>["token"]): Sight {
  const names = roles.map(({ name }) => name.toLowerCase()).sort();
  // To a login that may not read, Ironic says 404 even of the nodes of its own project.
  const reads = names.includes("reader") || names.includes("service");
  if (system && reads) return { of: "all" };
  const scope = project ? `project ${project.id}` : system ? "the system" : "no project";
  return { of: "some", scope: reads ? scope : `${scope} as ${names.join(", ") || "no role"}` };
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Holds one token for all operations, and gets the next before it expires. */
export class KeystoneLogin implements Login {
  readonly description: string;
  readonly remedy: string;
  private readonly address: Address;
  private readonly closing = new AbortController();
  private link?: Promise<Link>;
  private token?: Token;
  private pending?: Promise<Token>;

  constructor(
    private readonly settings: Settings,
    private readonly method: KeystoneMethod,
    private readonly session: Session,
  ) {
    this.description = method.description;
    this.remedy = method.token
      ? "It may have expired; a password or an application credential is renewed by itself."
      : "Keystone accepts the credentials, so check that this Ironic uses the same Keystone.";
    this.address = parseAddress(settings.get("auth_url") ?? { value: "", origin: "auth_url" }, "Keystone");
  }

  async headers(operation: Operation): Promise<Headers> {
    return (await this.current(operation)).headers;
  }

  async sight(operation: Operation): Promise<Sight> {
    return (await this.current(operation)).sight;
  }

  renew(refused: Headers): boolean {
    if (this.token?.headers === refused) this.token = undefined;
    return true;
  }

  async locate(operation: Operation): Promise<Address> {
    const { catalog } = await this.current(operation);
    const url = locateIn(catalog, this.settings, this.address.base);
    return parseAddress({ value: url, origin: "Keystone's catalogue" }, "Ironic");
  }

  async confirm({ base }: Address, operation: Operation): Promise<void> {
    const selected = selectedIn((await this.current(operation)).catalog, this.settings);
    const bases = selected.map(
      ({ url }) => parseAddress({ value: url, origin: "Keystone's catalogue" }, "Ironic").base,
    );
    if (bases.length === 0 || bases.includes(base)) return;
    throw new ProviderError(
      `${this.settings.label("endpoint")} names the Ironic at ${base}, but with a Keystone login openstacksdk ignores that key and uses ${bases[0]} from the catalogue. Take the key out, or rename it to ${this.settings.howToSet("baremetal_endpoint_override")}.`,
    );
  }

  async lists({ base }: Address, operation: Operation): Promise<boolean> {
    const all = ironicsIn((await this.current(operation)).catalog, this.settings).flat();
    return all.some(({ url }) => serverOf(url) === serverOf(base));
  }

  async close(): Promise<void> {
    this.closing.abort();
    await (await this.link)?.close();
  }

  private async current(operation: Operation): Promise<Token> {
    if (this.token && Date.now() < this.token.renewAt) return this.token;
    this.pending ??= this.logIn(operation).then(
      (token) => {
        this.pending = undefined;
        this.token = token;
        return token;
      },
      (error) => {
        // A refused login is not tried again: if every node tried a wrong password, Keystone would lock the account.
        if (error instanceof Transient) this.pending = undefined;
        throw error;
      },
    );
    return operation.wait(this.pending);
  }

  private async logIn(first: Operation): Promise<Token> {
    this.link ??= Link.open("Keystone", this.address, this.settings, this.session);
    const link = await this.link;
    const { auth, token = "" } = this.method;
    const request: Omit<HttpRequest, "path"> = auth
      ? { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify({ auth }) }
      : { method: "GET", headers: { "x-auth-token": token, "x-subject-token": token } };
    // Other operations wait for this login too, so it must outlive the one that began it.
    const operation = new Operation(this.session, {
      timeoutMs: Number.POSITIVE_INFINITY,
      signal: this.closing.signal,
      log: () => first.progress(`waiting for ${link.label}`),
    });
    const asked = Date.now();
    try {
      return this.readToken(await link.send({ ...request, path: "/v3/auth/tokens" }, operation), asked, link.label);
    } catch (error) {
      // Whatever became of the login, the request to Ironic has not left.
      throw error instanceof Transient ? new ConnectionLost(error.message, false) : error;
    } finally {
      operation.end();
    }
  }

  /** Keystone accepted the login's one method, and lists the sets of methods that would be enough. */
  private secondFactor(body: unknown, keystone: string): LoginRefused {
    const required = z.array(z.array(z.string())).safeParse(valueAt(body, ["required_auth_methods"])).data ?? [];
    const rules = required.map((methods) => methods.sort().join(" with ")).join(", or ");
    return new LoginRefused(
      `${keystone} asks ${this.description} for a second factor (${rules}), which this provider cannot give. Set OS_TOKEN to the result of \`openstack token issue -f value -c id\`, and set ${this.settings.howToSet("auth_type", "token")}.`,
    );
  }

  private readToken({ status, headers, text }: HttpResponse, asked: number, keystone: string): Token {
    const body = parseJson(text);
    const said = valueAt(body, ["error", "message"]);
    const answer = `HTTP ${status}${typeof said === "string" ? `: ${flatten(said).replace(/\.$/, "")}` : ""}`;
    if (status >= 500 || status === 429) throw new Transient(`${keystone} answered ${answer}`);
    if (status === 401 && headers["openstack-auth-receipt"]) throw this.secondFactor(body, keystone);
    if (status >= 400 && said !== undefined && (status !== 404 || this.method.token)) {
      const remedy = this.method.token ? this.remedy : "Check the credentials, their domain and their project.";
      throw new LoginRefused(`${keystone} refused ${this.description} with ${answer}. ${remedy}`);
    }
    const id = headers["x-subject-token"];
    const token = issued.safeParse(body).data?.token;
    if (!id || !token) {
      throw new ProviderError(`${keystone} gave no token (${answer}). Check auth_url (from ${this.address.origin}).`);
    }
    this.session.conceal(id);
    const lifetime = Date.parse(token.expires_at) - Date.parse(token.issued_at);
    const renewAt = this.method.token ? Number.POSITIVE_INFINITY : asked + lifetime - Math.min(lifetime / 2, 120_000);
    return { headers: { "x-auth-token": id }, renewAt, catalog: token.catalog, sight: sightOf(token) };
  }
}
