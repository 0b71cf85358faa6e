import type { Operation } from "../../../core/runtime/operation";
import type { Address } from "./address";

export type Headers = Record<string, string>;

/** Which of Ironic's objects a login is shown. Two logins with one `scope` are shown the same. */
export type Sight = { of: "all" } | { of: "some" | "unknown"; scope: string };

/** How requests prove who sends them. */
export interface Login {
  /** Which credentials these are and where they came from. It holds no secret. */
  readonly description: string;
  /** What to do when Ironic refuses them. */
  readonly remedy: string;
  headers(operation: Operation): Headers | Promise<Headers>;
  /** Absent where Ironic applies no policy, which is everywhere but under Keystone. */
  sight?(operation: Operation): Sight | Promise<Sight>;
  /** Forgets headers that Ironic refused. True if new ones may do better. */
  renew?(refused: Headers): boolean;
  /** Ironic's address in the service catalogue. */
  locate?(operation: Operation): Promise<Address>;
  /** Fails if the service catalogue would pick another Ironic than this one. */
  confirm?(address: Address, operation: Operation): Promise<void>;
  /** Whether the service catalogue has an Ironic at this address. */
  lists?(address: Address, operation: Operation): Promise<boolean>;
  close?(): Promise<void>;
}
