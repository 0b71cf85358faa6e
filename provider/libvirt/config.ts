import { z } from "zod";
import { optional, text } from "../core/fields";

export const config = z.object({
  libvirtUri: optional(
    text,
    'The libvirt daemon to manage, such as "qemu:///system" or "qemu+ssh://user@host/system". Defaults to `LIBVIRT_DEFAULT_URI`.',
  ),
});
