// Any user of the host can read QEMU's command line, and libvirt copies it into the guest's log.
import { Refusal } from "../../../../core/runtime/errors";
import type { Definition, DomainChange } from "../found";
import { isInline } from "../inputs";
import { readSettings } from "./settings";

const EXPOSED = "would be on QEMU's command line and in the guest's log, where other users of the host can read it";

/** Refuses to put a secret on QEMU's command line. A secret that is already there stays, so that the domain can still be managed. */
export function assertNoSecretArguments(
  base: Definition,
  { inputs, digests }: Pick<DomainChange, "inputs" | "digests">,
) {
  const { name, ignition, cmdline } = inputs;
  const has = readSettings(base);
  if (ignition && isInline(ignition) && ignition !== has.ignition) {
    throw new Refusal(
      `The ignition of domain ${name} ${EXPOSED}. Make the JSON the \`content\` of a Volume, and set ignition to that volume's id.`,
    );
  }
  if (cmdline && cmdline !== has.cmdline && digests.isSecret("cmdline")) {
    throw new Refusal(
      `The cmdline of domain ${name} holds a secret, and ${EXPOSED}. Hand the secret over in \`cloudInit\`, or in a Volume for \`ignition\`. If every user of the host may read it, give it as <os><cmdline> in extraXml.`,
    );
  }
}
