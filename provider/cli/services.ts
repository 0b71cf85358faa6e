import type { Operation } from "../core/runtime/operation";
import { connection } from "../ironic/client/connection";
import { config } from "../libvirt/client/config";

/** Which of the two services the settings name at all. */
export async function configured({ session }: Operation): Promise<{ ironic: boolean; libvirt: boolean }> {
  return {
    ironic: await connection(session).isConfigured(),
    libvirt: Boolean(session.settings(config).libvirtUri ?? session.env.LIBVIRT_DEFAULT_URI),
  };
}

export const NOTHING_CONFIGURED =
  "Neither Ironic nor libvirt is configured. Give --ironic-endpoint, --cloud, --libvirt-uri or --stack, or set IRONIC_ENDPOINT, OS_CLOUD or LIBVIRT_DEFAULT_URI.";
