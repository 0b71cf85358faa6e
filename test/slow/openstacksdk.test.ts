// A clouds.yaml or an openrc leads to the same Ironic and the same login as in openstacksdk, or is refused.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { connect } from "../../tools/lab/connection";
import { startHttpProxy } from "../../tools/lab/http-proxy";
import { startKeystone } from "../../tools/lab/keystone";
import { logInWithSdk } from "../../tools/lab/openstacksdk";
import { tempFolder } from "../../tools/lab/process";

// In the cases, $KEYSTONE and $IRONIC are addresses, and the other $NAMES are secrets that Keystone makes.
const auth = { auth_url: "$KEYSTONE", username: "admin", password: "$PASSWORD", user_domain_name: "Default" };
const project = { project_name: "admin", project_domain_id: "default" };
const credential = { application_credential_id: "$CREDENTIAL", application_credential_secret: "$SECRET" };
const basic = { auth_type: "http_basic", auth: { username: "u", password: "p" } };
const regions = ["one", "two"];

const named = (site, more = {}, files = {}) => ({
  OS_CLOUD: "site",
  ...more,
  files: { clouds: { clouds: { site } }, ...files },
});
const cloud = (keys = {}, more = {}, files = {}) =>
  named({ region_name: "one", ...keys, auth: { ...auth, ...project, ...keys.auth } }, more, files);
const secure = (site) => ({ secure: { clouds: { site } } });
const profile = (dc) => ({ "clouds-public": { "public-clouds": { dc } } });
const openrc = (keys = {}) =>
  Object.fromEntries(
    Object.entries({ ...auth, ...project, region_name: "one", ...keys }).map(([key, value]) => [
      `OS_${key.toUpperCase()}`,
      value,
    ]),
  );
const inRegion = (values) => ({ regions: ["one", { name: "two", values }] });
const TWO = { OS_REGION_NAME: "two" };
const noProject = { project_name: undefined, project_domain_id: undefined };

/** Each case, with the last part of the endpoint's path that both clients must reach. */
const SAME = [
  ["a plain cloud", cloud(), "public-one"],
  ["a plain openrc", openrc(), "public-one"],
  ["the first of regions, over region_name", cloud({ regions: ["two", "one"] }), "public-two"],
  ["regions and OS_REGION_NAME", cloud({ regions }, TWO), "public-two"],
  ["a region_name with commas", cloud({ region_name: "one,two" }, TWO), "public-two"],
  ["a region_name that is a list", cloud({ region_name: ["two", "one"] }), "public-two"],
  ["no region but OS_REGION_NAME", cloud({ region_name: undefined }, TWO), "public-two"],
  ["baremetal_region_name", cloud({ baremetal_region_name: "two" }), "public-two"],
  ["a region's endpoint", cloud(inRegion({ baremetal_endpoint_override: "$IRONIC/own" }), TWO), "own"],
  ["another region's endpoint", cloud(inRegion({ baremetal_endpoint_override: "$IRONIC/own" })), "public-one"],
  ["a region's interface", cloud({ regions: [{ name: "one", values: { interface: "internal" } }] }), "internal-one"],
  [
    "a region's auth_url",
    cloud({ ...inRegion({ auth: { auth_url: "$KEYSTONE" } }), auth: { auth_url: undefined } }, TWO),
    "public-two",
  ],
  [
    "a region's project, over secure.yaml",
    cloud(inRegion({ auth: { project_name: "other" } }), TWO, secure({ auth: project })),
    "public-two",
  ],
  ["a profile's regions", cloud({ profile: "dc", region_name: undefined }, TWO, profile({ regions })), "public-two"],
  ["a region_name over a profile's regions", cloud({ profile: "dc" }, {}, profile({ regions: ["two"] })), "public-one"],
  [
    "a null over a profile's endpoint",
    cloud(
      { profile: "dc", baremetal_endpoint_override: null },
      {},
      profile({ baremetal_endpoint_override: "$IRONIC/own" }),
    ),
    "public-one",
  ],
  [
    "a profile's stronger spelling",
    cloud({ profile: "dc", interface: "public" }, {}, profile({ baremetal_interface: "internal" })),
    "internal-one",
  ],
  [
    "{region_name} in an endpoint",
    cloud({ regions, baremetal_endpoint_override: "$IRONIC/at-{region_name}" }, TWO),
    "at-two",
  ],
  ["a key in auth_url", cloud({ keystone: "$KEYSTONE", auth: { auth_url: "{keystone}" } }), "public-one"],
  ["a service's name", cloud({ baremetal_service_name: "second" }), "second"],
  ["a service's name in an openrc", openrc({ baremetal_service_name: "second" }), "second"],
  ["a service's type", cloud({ baremetal_service_type: "metal" }), "metal"],
  ["a list of interfaces", cloud({ interface: ["internal", "public"] }), "internal-one"],
  ["a list whose first is missing", cloud({ interface: ["admin", "public"] }), "public-one"],
  ["endpoint_type over interface", openrc({ interface: "public", endpoint_type: "internalURL" }), "internal-one"],
  ["baremetal_endpoint_type", cloud({ interface: "public", baremetal_endpoint_type: "internal" }), "internal-one"],
  ["the service's other name", cloud({ bare_metal_endpoint_override: "$IRONIC/own" }), "own"],
  ["dashes in keys", cloud({ "baremetal-endpoint-override": "$IRONIC/own" }), "own"],
  ["an endpoint that the catalogue picks too", openrc({ endpoint: "$IRONIC/public-one" }), "public-one"],
  ["a project beside auth", cloud({ project_name: "other" }), "public-one"],
  ["a user beside auth", cloud({ username: "nobody" }), "public-one"],
  ["a password beside auth in secure.yaml", cloud({}, {}, secure({ password: "wrong" })), "public-one"],
  ["a project over a tenant", openrc({ tenant_name: "other" }), "public-one"],
  [
    "a domain beside a project",
    cloud({ auth: { user_domain_name: undefined, project_domain_id: undefined, domain_name: "lab" } }),
    "public-one",
  ],
  [
    "a domain's id over the user's domain name",
    openrc({ user_domain_name: "lab", domain_id: "default" }),
    "public-one",
  ],
  [
    "a default domain's id over a name",
    openrc({ user_domain_name: "lab", default_domain_id: "default" }),
    "public-one",
  ],
  [
    "no default domain for v3password",
    openrc({
      auth_type: "v3password",
      user_domain_name: "lab",
      project_domain_id: undefined,
      project_domain_name: "lab",
      default_domain_id: "default",
    }),
    "public-one",
  ],
  ["system scope", openrc({ ...noProject, system_scope: "all" }), "public-one"],
  ["a password, with a credential left in the shell", openrc({ ...credential, project_name: "other" }), "public-one"],
  [
    "an application credential",
    openrc({ ...credential, ...noProject, auth_type: "v3applicationcredential" }),
    "public-one",
  ],
  [
    "a token",
    named({ auth_type: "v3token", region_name: "one", auth: { auth_url: "$KEYSTONE", token: "$TOKEN", ...project } }),
    "public-one",
  ],
  ["HTTP basic", named({ ...basic, endpoint: "$IRONIC/own" }), "own"],
  [
    "HTTP basic in a region",
    named({ ...basic, endpoint: "$IRONIC/own", ...inRegion({ endpoint: "$IRONIC/there" }) }, TWO),
    "there",
  ],
  ["an empty auth_type", named({ auth_type: null, endpoint: "$IRONIC/own", username: "u", password: "p" }), "own"],
  ["a fixed token", named({ auth_type: "admin_token", auth: { endpoint: "$IRONIC/own", token: "$TOKEN" } }), "own"],
];

/** openstacksdk fails on these too. */
const BOTH_REFUSE = [
  [
    "a region that is not listed",
    cloud({ regions }, { OS_REGION_NAME: "three" }),
    /"three", but .* only the regions one, two/,
  ],
  [
    "a region's key outside values",
    cloud({ regions: [{ name: "one", interface: "internal" }] }),
    /has interface\. .*"values"/,
  ],
  ["a missing profile", named({ profile: "dc", endpoint: "$IRONIC/own", auth: basic.auth }), /the profile "dc"/],
  [
    "a project with no auth_url",
    openrc({ auth_url: undefined, endpoint: "$IRONIC/own" }),
    /OS_PROJECT_NAME .* set OS_AUTH_URL/,
  ],
  ["a project and system scope", openrc({ system_scope: "all" }), /OS_PROJECT_NAME and OS_SYSTEM_SCOPE/],
  ["a project and a trust", cloud({ auth: { trust_id: "t" } }), /project_name of cloud .* and trust_id of cloud/],
  ["a system scope that is not all", openrc({ ...noProject, system_scope: "false" }), /OS_SYSTEM_SCOPE must be "all"/],
  [
    "a credential and a project",
    openrc({ ...credential, auth_type: "v3applicationcredential" }),
    /cannot go with OS_PROJECT_NAME/,
  ],
  ["a misspelt key", cloud({ auth: { projet_id: "p" } }), /has projet_id under "auth"/],
  ["a key that the cloud lacks", cloud({ baremetal_endpoint_override: "$IRONIC/{site}" }), /holds \{site\}/],
  [
    "a service that is not there",
    cloud({ baremetal_service_name: "third" }),
    /named third .* baremetal_service_name in the cloud/,
  ],
  ["a second factor", openrc({ username: "careful" }), /second factor \(password with totp\).*OS_AUTH_TYPE=token/],
];

/** openstacksdk ignores a key here, or picks by chance. */
const WE_REFUSE = [
  [
    "an endpoint beside Keystone",
    cloud({ endpoint: "$IRONIC/own" }),
    /^endpoint of cloud .* baremetal_endpoint_override/,
  ],
  [
    "OS_ENDPOINT beside Keystone",
    openrc({ endpoint: "$IRONIC/own" }),
    /^OS_ENDPOINT .* OS_BAREMETAL_ENDPOINT_OVERRIDE/,
  ],
  ["no region among several", openrc({ region_name: undefined }), /several regions.*OS_REGION_NAME/],
];

const folder = tempFolder("clouds");
const variables = {};
const bySdk = new Map();
let keystone;
/** Records what is sent to each Ironic of the catalogue. */
let ironics;
let homes = 0;

function environmentOf(given) {
  const { files = {}, ...env } = JSON.parse(JSON.stringify(given).replace(/\$([A-Z]+)/g, (_, name) => variables[name]));
  const HOME = join(folder.path, `${homes++}`);
  mkdirSync(join(HOME, ".config/openstack"), { recursive: true });
  for (const [kind, content] of Object.entries(files))
    writeFileSync(join(HOME, `.config/openstack/${kind}.yaml`), JSON.stringify(content));
  return { ...env, HOME };
}

beforeAll(async () => {
  keystone = await startKeystone();
  ironics = await startHttpProxy(new URL(keystone.url).origin);
  const create = async (kind, fields) => (await keystone.api("POST", `/${kind}s`, { [kind]: fields }))[kind];
  await create("region", { id: "two" });
  const services = [
    ["baremetal", "ironic", ["public-one", "internal-one", "public-two"]],
    ["bare-metal", "second", ["second"]],
    ["metal", "ironic", ["metal"]],
  ];
  for (const [type, name, paths] of services) {
    const { id } = await create("service", { type, name });
    for (const path of paths) {
      const [kind, region_id] = path.includes("-") ? path.split("-") : ["public", "one"];
      await create("endpoint", { service_id: id, interface: kind, region_id, url: `${ironics.endpoint}/${path}` });
    }
  }
  const [admin] = (await keystone.api("GET", "/users?name=admin")).users;
  const [role] = (await keystone.api("GET", "/roles?name=admin")).roles;
  const grant = (project, user) => keystone.api("PUT", `/projects/${project}/users/${user.id}/roles/${role.id}`);
  await grant(await keystone.createProject("other"), admin);
  const { password } = keystone;
  const domain_id = (await create("domain", { name: "lab" })).id;
  const twin = await create("user", { name: "admin", password, domain_id });
  await grant((await create("project", { name: "admin", domain_id })).id, twin);
  const options = { multi_factor_auth_enabled: true, multi_factor_auth_rules: [["password", "totp"]] };
  const careful = await create("user", { name: "careful", password, domain_id: "default", options });
  await grant((await keystone.api("GET", "/projects?name=admin&domain_id=default")).projects[0].id, careful);
  const { application_credential: made } = await keystone.api("POST", `/users/${admin.id}/application_credentials`, {
    application_credential: { name: "pulumi" },
  });
  Object.assign(variables, { KEYSTONE: keystone.url, IRONIC: ironics.endpoint, PASSWORD: password });
  Object.assign(variables, { CREDENTIAL: made.id, SECRET: made.secret, TOKEN: await keystone.token() });

  const cases = [...SAME, ...BOTH_REFUSE, ...WE_REFUSE];
  const results = await logInWithSdk(cases.map(([, given]) => environmentOf(given)));
  for (const [index, [name]] of cases.entries()) bySdk.set(name, results[index]);
});
afterAll(() => Promise.all([ironics?.stop(), keystone?.stop(), folder.remove()]));

/** Who these headers say that the sender is. */
async function identityIn({ authorization, "x-auth-token": id }) {
  if (!id || id === "notused") return { authorization };
  const { token } = await keystone.api("GET", "/auth/tokens?nocatalog", undefined, { "x-subject-token": id });
  return { user: token.user.id, project: token.project?.id, system: token.system, methods: token.methods.sort() };
}

async function reach(given) {
  const site = connect({}, environmentOf(given));
  ironics.reset();
  await site.send();
  return { endpoint: await site.endpoint(), identity: await identityIn(ironics.requests[0].headers) };
}

const failure = async (given) => (await connect({}, environmentOf(given)).failure()).message;

test.each(SAME)("%s leads to the same Ironic and the same login", async (name, given, path) => {
  const sdk = bySdk.get(name);
  expect(sdk).toEqual({ endpoint: `${ironics.endpoint}/${path}`, headers: expect.anything() });
  expect(await reach(given)).toEqual({ endpoint: sdk.endpoint, identity: await identityIn(sdk.headers) });
});

test.each([...BOTH_REFUSE, ...WE_REFUSE])(
  "%s is refused by name, and Ironic hears nothing",
  async (name, given, reason) => {
    expect("error" in bySdk.get(name)).toBe(BOTH_REFUSE.some(([other]) => other === name));
    ironics.reset();
    expect(await failure(given)).toMatch(reason);
    expect(ironics.requests).toEqual([]);
  },
);

const oidc = { auth_type: "v3oidcpassword", auth: { identity_provider: "idp", protocol: "openid", client_id: "c" } };
const TOKEN = { OS_TOKEN: "$TOKEN" };
const careful = { auth: { username: "careful" } };
const onlyMetal = { baremetal_service_type: "none" };

test.each([
  [cloud(oidc), /set OS_TOKEN/, cloud(oidc, TOKEN)],
  [cloud({ interface: "admin" }), /Set interface in the cloud "site"/, cloud({ interface: "public" })],
  [
    cloud({ regions: ["three", "one"] }),
    /or OS_REGION_NAME\./,
    cloud({ regions: ["three", "one"] }, { OS_REGION_NAME: "one" }),
  ],
  [openrc({ endpoint_type: "admin" }), /Set OS_ENDPOINT_TYPE/, openrc({ endpoint_type: "public" })],
  [cloud({ auth: noProject }), /Set project_name in the cloud "site"/, cloud()],
  [cloud({ auth: { username: undefined } }), /set username in the cloud "site"\./, cloud()],
  [cloud(careful), /Set OS_TOKEN .* auth_type: token in the cloud/, cloud({ ...careful, auth_type: "token" }, TOKEN)],
  [
    openrc(onlyMetal),
    /Set OS_BAREMETAL_ENDPOINT_OVERRIDE/,
    openrc({ ...onlyMetal, baremetal_endpoint_override: "$IRONIC/own" }),
  ],
])("the advice of error %# works", async (before, advice, after) => {
  expect(await failure(before)).toMatch(advice);
  expect((await reach(after)).identity.project).toMatch(/^\w{32}$/);
});
