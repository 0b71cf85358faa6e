import { type Bag, compact } from "../core/runtime/values";

/** One machine, with the arguments of its `ironic.Node` and `ironic.Deployment` as plain data. */
export interface Host {
  name: string;
  role: string | undefined;
  node: Bag;
  deployment: Bag | undefined;
  network: Bag | undefined;
  vars: Bag;
  /** What the file says of it that was not carried over, and what the file lacks. */
  warnings: string[] | undefined;
}

/** What a reader found out about one machine. */
export interface Reading {
  role?: string;
  node: Bag;
  /** The image, and the parts of the config drive that version 0.1.0 read too. */
  deployment?: Bag;
  /** Parts of the config drive that version 0.1.0 passed over, so that its machines were deployed without them. */
  drive?: Bag;
  network?: Bag;
  /** The file says that something runs on it. */
  running?: boolean;
  /** It is only enrolled: neither made available nor deployed. */
  parked?: boolean;
  vars: Bag;
}

/** Drops what the file did not give: absent values, and empty maps and lists. */
export function given(bag: Bag): Bag {
  const isEmpty = (value: unknown) => typeof value === "object" && Object.keys(value ?? {}).length === 0;
  return Object.fromEntries(Object.entries(compact(bag)).filter(([, value]) => !isEmpty(value)));
}
