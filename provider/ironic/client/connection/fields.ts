import { z } from "zod";
import { optional, text } from "../../../core/schema/fields";
import { duration } from "../../../core/schema/units";

/** The provider's config for reaching Ironic. Whatever is left out comes from the environment or clouds.yaml. */
export const connectionFields = {
  ironicEndpoint: optional(
    text,
    "Ironic's URL, such as \"https://ironic.example:6385\", with or without `/v1`. Defaults to `IRONIC_ENDPOINT`, `OS_ENDPOINT`, the endpoint of `cloud`, or the one in Keystone's catalogue.",
  ),
  ironicUsername: optional(
    text,
    "The user for HTTP basic authentication, or in place of the user of `cloud`. Defaults to `IRONIC_USERNAME` or `OS_USERNAME`.",
  ),
  ironicPassword: optional(text, "The user's password. Defaults to `IRONIC_PASSWORD` or `OS_PASSWORD`.", {
    secret: true,
  }),
  ironicCaCert: optional(
    text,
    "The CA that signed the certificates of Ironic and Keystone, as a path or as PEM. Defaults to `IRONIC_CACERT` or `OS_CACERT`.",
  ),
  ironicInsecure: optional(
    z.boolean(),
    "Accept any certificate from Ironic and Keystone. It has no effect on BMCs. Defaults to `IRONIC_INSECURE` or `OS_INSECURE`.",
  ),
  ironicClientCert: optional(
    text,
    "A client certificate to present, as a path or as PEM. Defaults to `IRONIC_CLIENT_CERT` or `OS_CERT`.",
  ),
  ironicClientKey: optional(
    text,
    "The client certificate's private key, as a path or as PEM. Defaults to `IRONIC_CLIENT_KEY` or `OS_KEY`.",
    { secret: true },
  ),
  ironicWaitTimeout: optional(
    duration,
    'How long to wait for an Ironic that is still starting, such as "10m". Without it, one that has never answered fails within 15 s.',
  ),
  ironicRequestTimeout: optional(duration, "How long one request may take before it is given up and tried again.", {
    default: "60s",
  }),
  cloud: optional(text, "The entry of clouds.yaml that holds the endpoint and login. Defaults to `OS_CLOUD`."),
};

export const connectionConfig = z.object(connectionFields);
export type ConnectionConfig = z.output<typeof connectionConfig>;
