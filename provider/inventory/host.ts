import type { Bag } from "../core/runtime/values";
import type { Unreadable } from "./unreadable";

/** One machine, with the arguments of its `ironic.Node` and `ironic.Deployment` as plain data. Any argument may be `Unreadable`. */
export interface Host {
  name: string;
  role: string | undefined;
  node: Bag;
  deployment: Bag | undefined;
  network: Bag | Unreadable | undefined;
  vars: Bag;
  /** What the file says of it that was not carried over, and what the file lacks. */
  warnings: string[] | undefined;
}

/** What a reader found out about one machine. */
export interface Reading {
  role?: string;
  node: Bag;
  /** The image and the config drive. */
  deployment?: Bag;
  network?: Bag;
  /** The file says that something runs on it. */
  running?: boolean;
  /** The file is what Ironic printed of a node that it has. */
  isExported?: boolean;
  vars: Bag;
}

/** Drops what the file did not give: absent values, and empty maps and lists. */
export function given(bag: Bag): Bag {
  const kept: Bag = {};
  for (const key of Object.keys(bag)) {
    const value = bag[key];
    if (value != null && (typeof value !== "object" || Object.keys(value).length > 0)) kept[key] = value;
  }
  return kept;
}
