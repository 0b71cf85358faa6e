import { ironicLifecycles } from "./ironic/basics";
import { deploymentLifecycles } from "./ironic/deployments";
import { rolloutLifecycles } from "./ironic/rollout";
import { servicingLifecycles } from "./ironic/servicing";
import { stepListLifecycles } from "./ironic/step-lists";
import { libvirtLifecycles } from "./libvirt/basics";
import { deviceLifecycles } from "./libvirt/devices";
import { snapshotLifecycles } from "./libvirt/snapshots";
import { volumeLifecycles } from "./libvirt/volumes";
import type { Lifecycle } from "./lifecycle";
import { stackLifecycles } from "./stacks";

/** `npm test` runs a sample of these. They cover every resource. */
export const basics: Lifecycle[] = [
  ...ironicLifecycles,
  ...stepListLifecycles,
  ...libvirtLifecycles,
  ...snapshotLifecycles,
];

/** `npm run test:slow` runs a sample of these. */
export const features: Lifecycle[] = [
  ...servicingLifecycles,
  ...deploymentLifecycles,
  ...rolloutLifecycles,
  ...volumeLifecycles,
  ...deviceLifecycles,
  ...stackLifecycles,
];

export const lifecycles = [...basics, ...features];
