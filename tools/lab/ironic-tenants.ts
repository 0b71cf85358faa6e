import { type IronicOptions, startIronic } from "./ironic";
import { ironicApi } from "./ironic-api";
import { startKeystone } from "./keystone";
import { until } from "./process";

/** An Ironic that enforces its default policy, with a login for each kind of user that the policy knows. */
export async function startIronicWithTenants(options: IronicOptions = {}) {
  const keystone = await startKeystone();
  const { keystone_authtoken, ...enforcing } = keystone.ironicConfig;
  const config = {
    ...enforcing,
    keystone_authtoken: { ...keystone_authtoken, token_cache_time: 3600 },
    ...options.config,
  };
  const starting = startIronic({ ...options, config });
  const projects = {
    owner: await keystone.createProject("owner"),
    lessee: await keystone.createProject("lessee"),
    stranger: await keystone.createProject("stranger"),
  };
  const logins = {
    systemAdmin: await keystone.createLogin("admin", "system"),
    ownerAdmin: await keystone.createLogin("admin", projects.owner),
    ownerMember: await keystone.createLogin("member", projects.owner),
    lesseeAdmin: await keystone.createLogin("admin", projects.lessee),
    lesseeMember: await keystone.createLogin("member", projects.lessee),
    strangerAdmin: await keystone.createLogin("admin", projects.stranger),
  };
  const ironic = await starting;
  await keystone.listIronic(ironic.endpoint);
  const api = ironicApi({ endpoint: ironic.endpoint, token: logins.systemAdmin.token });
  const hasDrivers = async () => (await api.get("/v1/drivers")).drivers.length > 0;
  await until("Ironic's conductor", hasDrivers);
  return {
    endpoint: ironic.endpoint,
    log: ironic.log,
    /** As the system's admin. */
    api,
    keystone,
    projects,
    logins,
    stop: () => Promise.all([ironic.stop(), keystone.stop()]),
  };
}
