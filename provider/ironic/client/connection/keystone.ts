import { z } from "zod";
import { ProviderError, Transient } from "../../../core/runtime/errors";
import { Operation } from "../../../core/runtime/operation";
import type { Session } from "../../../core/runtime/session";
import { flatten } from "../../../core/runtime/text";
import { valueAt } from "../../../core/runtime/values";
import { type Address, parseAddress } from "./address";
import type { HttpRequest, HttpResponse } from "./exchange";
import { ConnectionLost, LoginRefused } from "./failures";
import type { KeystoneMethod } from "./keystone-request";
import { Link } from "./link";
import type { Headers, Login, Sight } from "./login";
import { type Settings, serverOf } from "./settings";

const endpoint = z.object({ interface: z.string(), url: z.string(), region_id: z.string().nullish() });
const issued = z.object({
  token: z.object({
    issued_at: z.string(),
    expires_at: z.string(),
    project: z.object({ id: z.string() }).optional(),
    system: z.object({}).optional(),
    roles: z.array(z.object({ name: z.string() })).default([]),
    catalog: z.array(z.object({ type: z.string(), endpoints: z.array(endpoint) })).optional(),
  }),
});

interface Token {
  headers: Headers;
  /** By this machine's clock, which may differ from Keystone's. */
  renewAt: number;
  catalog: z.output<typeof issued>["token"]["catalog"];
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
      : "Keystone accepts them, so check that this Ironic uses the same Keystone.";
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
    const { type, all } = this.ironicsIn(catalog);
    const wanted = (this.settings.value("interface") ?? "public").replace(/URL$/, "");
    const region = this.settings.value("region_name");
    const matching = all.filter((entry) => entry.interface === wanted && (!region || entry.region_id === region));
    const [first] = matching;
    if (first && matching.every((entry) => entry.region_id === first.region_id)) {
      return parseAddress({ value: first.url, origin: "Keystone's catalogue" }, "Ironic");
    }
    const catalogue = `The catalogue of Keystone at ${this.address.base}`;
    const listed = (first ? matching : all).map((entry) => `${entry.interface} in ${entry.region_id}`).join(", ");
    if (first) throw new ProviderError(`${catalogue} has Ironic in several regions (${listed}). Set OS_REGION_NAME.`);
    let remedy = all.length > 0 ? `It has: ${listed}. Set OS_INTERFACE or OS_REGION_NAME, or` : "Set";
    if (!catalog) remedy = "The login names no project: set OS_PROJECT_NAME or OS_SYSTEM_SCOPE, or";
    throw new ProviderError(
      `${catalogue} has no ${wanted} "${type}" endpoint${region ? ` in ${region}` : ""}. ${remedy} baremetal:ironicEndpoint.`,
    );
  }

  async lists({ base }: Address, operation: Operation): Promise<boolean> {
    const { all } = this.ironicsIn((await this.current(operation)).catalog);
    return all.some(({ url }) => serverOf(url) === serverOf(base));
  }

  async close(): Promise<void> {
    this.closing.abort();
    await (await this.link)?.close();
  }

  private ironicsIn(catalog: Token["catalog"] = []) {
    const type = this.settings.value("service_type") ?? "baremetal";
    const services = catalog.filter((service) => service.type.replace("bare-metal", "baremetal") === type);
    return { type, all: services.flatMap(({ endpoints }) => endpoints) };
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
        // A refusal is kept: a fleet that each tried a wrong password would lock the account.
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

  private readToken({ status, headers, text }: HttpResponse, asked: number, keystone: string): Token {
    const body = parseJson(text);
    const said = valueAt(body, ["error", "message"]);
    const answer = `HTTP ${status}${typeof said === "string" ? `: ${flatten(said).replace(/\.$/, "")}` : ""}`;
    if (status >= 500 || status === 429) throw new Transient(`${keystone} answered ${answer}`);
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
