// Generated from the definitions in provider/ by `npm run generate`. Do not edit.
import * as pulumi from "@pulumi/pulumi";
import { requirePlugin } from "../plugin";
import { properties } from "../properties";

export interface ProviderArgs {
  /**
   * Ironic's URL, such as "https://ironic.example:6385", with or without `/v1`. Defaults to `IRONIC_ENDPOINT`,
   * `OS_ENDPOINT`, the endpoint of `cloud`, or the one in Keystone's catalogue.
   */
  ironicEndpoint?: pulumi.Input<string>;
  /**
   * The user for HTTP basic authentication, or in place of the user of `cloud`. Defaults to `IRONIC_USERNAME` or
   * `OS_USERNAME`.
   */
  ironicUsername?: pulumi.Input<string>;
  /** The user's password. Defaults to `IRONIC_PASSWORD` or `OS_PASSWORD`. */
  ironicPassword?: pulumi.Input<string>;
  /**
   * The CA that signed the certificates of Ironic and Keystone, as a path or as PEM. Defaults to `IRONIC_CACERT`
   * or `OS_CACERT`.
   */
  ironicCaCert?: pulumi.Input<string>;
  /**
   * Accept any certificate from Ironic and Keystone. It has no effect on BMCs. Defaults to `IRONIC_INSECURE` or
   * `OS_INSECURE`.
   */
  ironicInsecure?: pulumi.Input<boolean>;
  /** A client certificate to present, as a path or as PEM. Defaults to `IRONIC_CLIENT_CERT` or `OS_CERT`. */
  ironicClientCert?: pulumi.Input<string>;
  /** The client certificate's private key, as a path or as PEM. Defaults to `IRONIC_CLIENT_KEY` or `OS_KEY`. */
  ironicClientKey?: pulumi.Input<string>;
  /**
   * How long to wait for an Ironic that is still starting, such as "10m". Without it, one that has never answered
   * fails within 15 s.
   */
  ironicWaitTimeout?: pulumi.Input<string | number>;
  /** How long one request may take before it is given up and tried again. Defaults to `"60s"`. */
  ironicRequestTimeout?: pulumi.Input<string | number>;
  /** The entry of clouds.yaml that holds the endpoint and login. Defaults to `OS_CLOUD`. */
  cloud?: pulumi.Input<string>;
  /**
   * The libvirt daemon to manage, such as "qemu:///system" or "qemu+ssh://user@host/system". Defaults to
   * `LIBVIRT_DEFAULT_URI`.
   */
  libvirtUri?: pulumi.Input<string>;
  /** The owner named in the mark on every object. Defaults to `project/stack`. */
  owner?: pulumi.Input<string>;
  /** The default for each resource's `adopt`. Defaults to `"unowned"`. */
  adopt?: pulumi.Input<"unowned" | "never" | "always">;
  /** The default for each resource's `onDelete`. */
  onDelete?: pulumi.Input<"delete" | "release">;
  /**
   * The most machines and volumes that one run may erase: clean, re-image, deploy over, undeploy, rebuild or
   * delete. A preview that needs more fails and lists them. Unlimited if unset.
   */
  maxWipesPerRun?: pulumi.Input<number>;
  /**
   * Whether to refuse every erase and interrupt unless `BAREMETAL_PLAN` names a saved plan that lists it. Previews
   * are not affected. Defaults to `false`.
   */
  requirePlan?: pulumi.Input<boolean>;
  /**
   * The resources that `pulumi up` may delete even if that erases or interrupts something, each as the end of its
   * URN: "m1" or "Volume::db.raw". It counts only in the stack's config, and there for every provider.
   */
  remove?: pulumi.Input<pulumi.Input<string>[]>;
  /**
   * The UUIDs of the nodes whose machines will never answer again. Deleting one takes it out of Ironic, and cleans
   * no disk. Set it in the stack's config, where it applies to every provider.
   */
  writeOff?: pulumi.Input<pulumi.Input<string>[]>;
  /**
   * Whether `pulumi up` may erase whatever the program no longer declares, as other providers do. Set it in the
   * stack's config, where it applies to every provider. Defaults to `false`.
   */
  allowRemovals?: pulumi.Input<boolean>;
}

/** A provider with settings of its own, for a second Ironic or libvirt host, or for one that the same program creates. */
export class Provider extends pulumi.ProviderResource {
  constructor(name: string, args: ProviderArgs = {}, opts?: pulumi.ResourceOptions) {
    requirePlugin();
    super("baremetal", name, properties(args, [], { ironicPassword: true, ironicClientKey: true }), opts);
  }
}
