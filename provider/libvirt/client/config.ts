import { z } from "zod";
import { optional, parsedBy } from "../../core/schema/fields";
import { parseUri } from "./transport/uri";

export const config = z.object({
  libvirtUri: optional(
    parsedBy(parseUri),
    'The libvirt daemon to manage, such as "qemu:///system" or "qemu+ssh://user@host/system". Defaults to `LIBVIRT_DEFAULT_URI`.',
  ),
});
