import { ConflictError } from "../../core/runtime/errors";
import type { WriteOperation } from "../../core/runtime/operation";
import { changeHost, type WriteHost } from "../client/host";

const CLEAN_UP_MS = 3000;

/**
 * For `catch`. A create that fails still puts its object in state, from where `retainOnDelete` or `state delete` may
 * let it go. So `finish` takes the note "creating" out of its mark, which then only a killed run leaves behind.
 */
export function handingOver(
  operation: WriteOperation,
  creates: boolean,
  finish: (host: WriteHost) => Promise<unknown>,
) {
  return async (error: unknown): Promise<never> => {
    if (creates && !(error instanceof ConflictError)) {
      await operation.aside(CLEAN_UP_MS, (aside) => changeHost(aside, finish)).catch(() => {});
    }
    throw error;
  };
}
