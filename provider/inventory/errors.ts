import { ProviderError } from "../core/runtime/errors";

/** What is wrong with an inventory, and where. A message never quotes a value that could be a password. */
export class InventoryError extends ProviderError {
  override readonly name = "InventoryError";

  constructor(
    readonly file: string,
    readonly line: number | undefined,
    readonly reason: string,
  ) {
    super(`${file}${line === undefined ? "" : `:${line}`}: ${reason}`);
  }
}
