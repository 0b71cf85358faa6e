// Which requests to Ironic erase or interrupt, by the state of the node that they reach.
import type { HttpRequest } from "../lab/http-proxy";
import type { IronicApi, Json } from "../lab/ironic-api";
import type { Harm, Judge } from "./harm";

type Verdict = Harm["harm"] | undefined;

const DEPLOYED = /^(active|error|service|rescue|unrescue)/;
/** Ironic does not know what such a machine runs. */
const UNTOUCHED = ["enroll", "manageable", "adopt failed"];
const ERASING_STEP = /erase|(create|delete)_configuration|write_image|burnin_disk/;
/** Beside these, every write under a node changes only Ironic's own records. */
const ACTS_ON_MACHINE =
  /^\/v1\/nodes\/([^/]+)\/(states\/(?:provision|power|boot_mode|secure_boot)|management\/inject_nmi|vifs\/.+|vmedia)$/;

const runs = ({ provision_state: state, power_state: power }: Json) =>
  DEPLOYED.test(state) ? power !== "power off" : UNTOUCHED.includes(state) && power === "power on";
const stops = (node: Json): Verdict => (runs(node) ? "interrupt" : undefined);
const writesDisk = (node: Json) => node.deploy_interface !== "ramdisk" && !node.instance_info.boot_iso;

/** `siteCleans` is the conductor's `automated_clean`, which the API does not tell. */
export function ironicJudge(api: IronicApi, siteCleans = true): Judge<HttpRequest> {
  const cleans = (node: Json) => node.automated_clean ?? siteCleans;
  /** The nodes that last became available with no cleaning, whatever `automated_clean` says by now. */
  const uncleaned = new Set<string>();

  function toAvailable(node: Json): Verdict {
    uncleaned[cleans(node) ? "delete" : "add"](node.uuid);
    return cleans(node) ? "erase" : stops(node);
  }

  function deploy(node: Json): Verdict {
    const blank = node.provision_state === "available" && cleans(node) && !uncleaned.has(node.uuid);
    return writesDisk(node) && !blank ? "erase" : stops(node);
  }

  async function runSteps(node: Json, { clean_steps, service_steps, runbook }: Json): Promise<Verdict> {
    const steps = runbook ? (await api.get(`/v1/runbooks/${runbook}`)).steps : (clean_steps ?? service_steps ?? []);
    const erases = steps.some((step: Json) => step.interface === "raid" || ERASING_STEP.test(step.step));
    return erases ? "erase" : stops(node);
  }

  const verbs: Record<string, (node: Json, body: Json) => Verdict | Promise<Verdict>> = {
    provide: toAvailable,
    deleted: toAvailable,
    undeploy: toAvailable,
    active: deploy,
    deploy,
    rebuild: deploy,
    clean: runSteps,
    service: runSteps,
    inspect: stops,
    rescue: stops,
    unrescue: stops,
    manage: () => undefined,
    adopt: () => undefined,
    abort: () => undefined,
    unhold: () => undefined,
  };

  function verdictOn(node: Json, what: string, body: Json) {
    // Attaching an ISO takes nothing away. Detaching one may take the system that runs from it.
    if (what === "vmedia" && body?.image_url) return undefined;
    if (what !== "states/provision") return body?.target === "power on" ? undefined : stops(node);
    if (!verbs[body.target]) throw new Error(`it does not know the verb ${body.target}`);
    return verbs[body.target]!(node, body);
  }

  return {
    accepted: ({ forwarded, status = 0 }) => forwarded && status < 300,
    async harmOf({ method, path, json }) {
      const [, id, what] = (method !== "GET" && ACTS_ON_MACHINE.exec(path)) || [];
      const node = id && (await api.node(decodeURIComponent(id)));
      const harm = node && (await verdictOn(node, what!, json));
      if (!harm) return undefined;
      const request = `${json?.target ?? `${method} ${what}`} in state ${node.provision_state}`;
      return { harm, request, target: { noun: "node", names: [node.name, node.uuid].filter(Boolean) } };
    },
  };
}
