import { formatDuration } from "../../../core/runtime/duration";
import { ProviderError, Unreachable } from "../../../core/runtime/errors";
import { openRoute, proxyFor, type Route } from "../../../core/runtime/http";
import type { Operation } from "../../../core/runtime/operation";
import type { Session } from "../../../core/runtime/session";
import { parseDuration } from "../../../core/schema/units";
import type { Address } from "./address";
import { exchange, type HttpRequest, type HttpResponse } from "./exchange";
import { ConnectionLost, type Diagnosis, diagnose, diagnoseProxy } from "./failures";
import { connectionConfig } from "./fields";
import type { Settings } from "./settings";
import { readTrust } from "./tls";

/** A service that has never answered is tried for this long, and a connection that it did accept a little longer. */
const FIRST_CONTACT_MS = 4000;
const GRACE_MS = 7000;
const LONGEST_REQUEST_MS = 24 * 3_600_000;

/** Whether a forward proxy wrote this answer itself. OpenStack's services speak JSON, and number their answers. */
function isFromProxy({ status, headers }: HttpResponse): boolean {
  if (![403, 407, 502, 503, 504].includes(status)) return false;
  return !headers["content-type"]?.includes("json") && !Object.keys(headers).some((name) => name.includes("openstack"));
}

/** The way to one service: its connections, its proxy, and whether it has ever answered. */
export class Link {
  private readonly origin: string;
  private readonly prefix: string;
  private readonly requestMs: number;
  private readonly waitMs: number;
  private answered = false;
  private firstTried?: number;
  private unreachable?: Unreachable;

  static async open(service: string, address: Address, settings: Settings, session: Session): Promise<Link> {
    const url = new URL(address.base);
    const hops = [url, proxyFor(url, session.env)?.url];
    const trust = hops.some((hop) => hop?.protocol === "https:") ? readTrust(settings) : undefined;
    return new Link(service, address, await openRoute(url, session, trust), session);
  }

  private constructor(
    private readonly service: string,
    readonly address: Address,
    private readonly route: Route,
    session: Session,
  ) {
    this.origin = new URL(address.base).origin;
    this.prefix = address.base.slice(this.origin.length);
    const { ironicRequestTimeout = 60, ironicWaitTimeout = 0 } = session.settings(connectionConfig);
    this.requestMs = Math.min(parseDuration(ironicRequestTimeout) || LONGEST_REQUEST_MS, LONGEST_REQUEST_MS);
    this.waitMs = parseDuration(ironicWaitTimeout);
  }

  /** The service and its address, as messages name them. */
  get label(): string {
    const proxy = this.route.proxy();
    const through = proxy ? ` through the proxy ${proxy.url.protocol}//${proxy.url.host} (${proxy.variable})` : "";
    return `${this.service} at ${this.address.base}${through}`;
  }

  /** One attempt, except that a service that has never answered is waited for. */
  async send(request: HttpRequest, operation: Operation): Promise<HttpResponse> {
    this.firstTried ??= Date.now();
    const giveUp = this.firstTried + (this.waitMs || FIRST_CONTACT_MS);
    for (let pause = 100; ; pause = Math.min(pause * 2, 2000)) {
      if (this.unreachable) throw this.unreachable;
      const patience = this.answered ? this.requestMs : Math.max(giveUp - Date.now(), 0) + GRACE_MS;
      const outcome = await this.attempt(request, Math.min(patience, this.requestMs), operation);
      if ("status" in outcome) return outcome;

      const { reason, remedy, maybeSent } = outcome;
      if (this.answered && remedy) throw new ProviderError(`Cannot reach ${this.label}: ${reason}. ${remedy}`);
      if (!this.answered && (remedy || Date.now() >= giveUp)) {
        this.unreachable ??= this.explain(outcome);
        throw this.unreachable;
      }
      if (this.answered || (maybeSent && request.method !== "GET")) {
        throw new ConnectionLost(`${this.label}: ${reason}`, maybeSent);
      }
      operation.progress(`waiting for ${this.label}: ${reason}`);
      await operation.sleep(Math.min(pause, giveUp - Date.now()));
    }
  }

  close(): Promise<void> {
    return this.route.dispatcher.destroy();
  }

  private async attempt(
    request: HttpRequest,
    timeoutMs: number,
    operation: Operation,
  ): Promise<HttpResponse | (Diagnosis & { maybeSent: boolean })> {
    const addressed = { ...request, origin: this.origin, path: this.prefix + request.path };
    const outcome = await exchange(this.route.dispatcher, addressed, timeoutMs, operation.signal);
    if ("error" in outcome) return { ...diagnose(outcome.error), maybeSent: outcome.maybeSent };
    const { response } = outcome;
    if (this.route.proxy() && !this.answered && isFromProxy(response)) {
      return { ...diagnoseProxy(response.status), maybeSent: true };
    }
    this.answered = true;
    this.unreachable = undefined;
    return response;
  }

  private explain(diagnosis: Diagnosis): Unreachable {
    const waited = this.waitMs && !diagnosis.remedy ? ` after ${formatDuration(this.waitMs)}` : "";
    const remedy = diagnosis.remedy ?? this.advise(diagnosis);
    return new Unreachable(`Cannot reach ${this.label}${waited}: ${diagnosis.reason}. ${remedy}`);
  }

  private advise({ hungUp }: Diagnosis): string {
    const { origin } = this.address;
    const { hostname, protocol } = new URL(this.origin);
    const setting = this.service === "Ironic" ? "baremetal:ironicEndpoint" : "auth_url";
    const other = this.service === "Ironic" && origin !== "Keystone's catalogue" ? ` or set ${setting}` : "";
    const check = origin === setting ? `Check ${setting}` : `Check the address (from ${origin})${other}`;
    if (this.route.proxy()) return `${check}, or add ${hostname} to NO_PROXY.`;
    const wait = `${this.waitMs ? "raise" : "set"} baremetal:ironicWaitTimeout if ${this.service} is still starting`;
    // Both mistakes often show as nothing more than a closed connection.
    const guess =
      protocol === "https:" ? "demand a client certificate (baremetal:ironicClientCert)" : "expect https://";
    return `${check}, or ${wait}.${hungUp ? ` The server may also ${guess}.` : ""}`;
  }
}
