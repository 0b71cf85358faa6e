import { ProviderError } from "../../../core/runtime/errors";
import { USER_AGENT } from "../../../core/runtime/http";
import type { Operation } from "../../../core/runtime/operation";
import { retrying } from "../../../core/runtime/retry";
import type { Session } from "../../../core/runtime/session";
import { type Address, parseAddress } from "./address";
import { anonymous, chooseLogin } from "./choose-login";
import type { HttpRequest, HttpResponse } from "./exchange";
import { LoginRefused, NoEndpoint } from "./failures";
import { connectionConfig } from "./fields";
import { Link } from "./link";
import type { Login, Sight } from "./login";
import { SECRETS, Settings, STANDALONE_ENDPOINTS } from "./settings";

export type { HttpRequest, HttpResponse } from "./exchange";
export { ConnectionLost, LoginRefused, NoEndpoint } from "./failures";
export { connectionFields } from "./fields";

interface Access {
  settings: Settings;
  login: Login;
}

interface Site extends Access {
  /** Absent when Keystone's catalogue has it. */
  address?: Address;
  /** The shell's Keystone login, which takes the place of the other if its catalogue lists `address`. */
  candidate?: Access;
}

async function resolveSite(session: Session): Promise<Site> {
  const settings = await Settings.resolve(session.settings(connectionConfig), session.env);
  const { ifInCatalogue } = settings;
  for (const key of SECRETS) session.conceal((ifInCatalogue ?? settings).value(key));
  if (settings.flag("has_baremetal") === false)
    throw new ProviderError(
      `${settings.label("has_baremetal")} says that there is no Ironic. Name another cloud, or remove that setting.`,
    );
  const endpoint = settings.get("endpoint");
  if (!endpoint && !settings.get("auth_url")) throw noEndpoint();
  const address = endpoint && parseAddress(endpoint, "Ironic");
  session.conceal(address?.credentials?.password);
  const accessBy = (settings: Settings) => ({ settings, login: chooseLogin(settings, address, session) });
  if (!ifInCatalogue) return { ...accessBy(settings), address };
  return { settings, login: anonymous, address, candidate: accessBy(ifInCatalogue) };
}

function noEndpoint(): NoEndpoint {
  return new NoEndpoint(
    "No Ironic endpoint is set. Run `pulumi config set baremetal:ironicEndpoint <url>`, set IRONIC_ENDPOINT, or name a cloud that has one with baremetal:cloud or OS_CLOUD.",
  );
}

/** Carries requests to Ironic with the user's login. It reads no settings and opens no socket until first used. */
export class Connection {
  private site?: Promise<Site>;
  private chosen?: Access;
  private link?: Promise<Link>;

  constructor(private readonly session: Session) {}

  /** Whether any setting points to an Ironic, rightly or wrongly. */
  isConfigured(): Promise<boolean> {
    return this.resolve().then(
      () => true,
      (error) => !(error instanceof NoEndpoint),
    );
  }

  /** Ironic's base URL, without `/v1`, credentials or a slash at the end. */
  async endpoint(operation: Operation): Promise<string> {
    return (await this.open(operation)).address.base;
  }

  /** Where the endpoint came from and which credentials are used, in words that hold no secret. */
  async describe(operation: Operation): Promise<{ origin: string; login: string }> {
    return {
      origin: (await this.open(operation)).address.origin,
      login: (await this.access(operation)).login.description,
    };
  }

  async sight(operation: Operation): Promise<Sight> {
    const { login } = await this.access(operation);
    return (await retrying(operation, async () => login.sight?.(operation))) ?? { of: "all" };
  }

  /**
   * Makes one attempt, and returns any answer but a 401.
   * Throws `ConnectionLost` when no whole answer came, and `Unreachable` when none ever has.
   */
  async send(request: HttpRequest, operation: Operation): Promise<HttpResponse> {
    const link = await this.open(operation);
    const { login, settings } = await this.access(operation);
    for (let renewed = false; ; renewed = true) {
      const proof = await login.headers(operation);
      const headers = { "user-agent": USER_AGENT, ...request.headers, ...proof };
      const response = await link.send({ ...request, headers }, operation);
      if (response.status !== 401) return response;
      if (renewed || !login.renew?.(proof)) {
        throw new LoginRefused(
          `${link.label} answered 401 Unauthorized to ${login.description}. ${login.remedy}${login === anonymous ? settings.unusedLogin : ""}`,
        );
      }
    }
  }

  async close(): Promise<void> {
    await Promise.allSettled([
      this.site?.then(({ login, candidate }) => (candidate?.login ?? login).close?.()),
      this.link?.then((link) => link.close()),
    ]);
  }

  private resolve(): Promise<Site> {
    this.site ??= resolveSite(this.session);
    return this.site;
  }

  /** The login that is meant for this endpoint. */
  private async access(operation: Operation): Promise<Access> {
    if (this.chosen) return this.chosen;
    const site = await this.resolve();
    const { candidate, address } = site;
    const isListed =
      candidate && address && (await retrying(operation, async () => candidate.login.lists?.(address, operation)));
    if (!this.chosen && candidate && !isListed) {
      operation.warn(
        `Ironic at ${address?.base} is not in the catalogue of the Keystone that the shell names, so requests carry no login.${site.settings.unusedLogin}`,
      );
    }
    this.chosen ??= isListed ? candidate : site;
    return this.chosen;
  }

  private async open(operation: Operation): Promise<Link> {
    if (this.link) return this.link;
    const { address } = await this.resolve();
    const { settings, login } = await this.access(operation);
    const found = address ?? (await retrying(operation, async () => login.locate?.(operation)));
    if (!found) throw noEndpoint();
    if (STANDALONE_ENDPOINTS.includes(settings.get("endpoint")?.spelling ?? ""))
      await retrying(operation, async () => login.confirm?.(found, operation));
    this.link ??= Link.open("Ironic", found, settings, this.session);
    return this.link;
  }
}

const create = (session: Session) => new Connection(session);

/** The session's one connection to Ironic. */
export function connection(session: Session): Connection {
  return session.service(create);
}
