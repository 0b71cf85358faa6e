// The openstacksdk in Ironic's environment, as the judge of what a clouds.yaml or an openrc means.
import { join } from "node:path";
import { ensureIronic } from "./ironic-database";
import { run } from "./process";

const LOG_IN = `
import json, os, sys
from openstack.config import OpenStackConfig

def log_in(env):
    os.environ.clear()
    os.environ.update(env)
    files = lambda kind: [os.path.join(env["HOME"], ".config/openstack", kind + ".yaml")]
    try:
        config = OpenStackConfig(config_files=files("clouds"), secure_files=files("secure"), vendor_files=files("clouds-public"))
        # The openstack command passes this variable on in the same way.
        cloud = config.get_one(region_name=env.get("OS_REGION_NAME", ""))
        session = cloud.get_session()
        endpoint = cloud.get_endpoint("baremetal") or session.get_endpoint(
            service_type=cloud.get_service_type("baremetal"),
            service_name=cloud.get_service_name("baremetal"),
            interface=cloud.get_interface("baremetal"),
            region_name=cloud.get_region_name("baremetal"),
            skip_discovery=True,
        )
        return {"endpoint": endpoint, "headers": {name.lower(): value for name, value in session.get_auth_headers().items()}}
    except Exception as error:
        return {"error": repr(error)}

print(json.dumps([log_in(env) for env in json.load(sys.stdin)]))
`;

export type SdkLogin = { endpoint: string; headers: Record<string, string> } | { error: string };

/** For each environment, with the files in its `HOME`: which Ironic openstacksdk would ask, and with which headers. */
export async function logInWithSdk(environments: Record<string, string>[]): Promise<SdkLogin[]> {
  const python = join(await ensureIronic(), "python");
  return JSON.parse(await run(python, ["-c", LOG_IN], { input: JSON.stringify(environments) }));
}
