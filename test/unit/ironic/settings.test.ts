import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { configFrom, SETTINGS } from "../../../provider/cli/settings";
import { proxyFor } from "../../../provider/core/runtime/http";
import { keystoneMethod } from "../../../provider/ironic/client/connection/keystone-request";
import { Settings } from "../../../provider/ironic/client/connection/settings";
import { connect } from "../../../tools/lab/connection";
import { tempFolder } from "../../../tools/lab/process";

/** The environment of a user whose ~/.config/openstack holds these files. */
function home(files) {
  const folder = tempFolder("home");
  onTestFinished(folder.remove);
  const openstack = join(folder.path, ".config/openstack");
  mkdirSync(openstack, { recursive: true });
  for (const [name, text] of Object.entries(files)) writeFileSync(join(openstack, name), text);
  return { HOME: folder.path };
}

const CLOUDS = `
clouds:
  bifrost: &bifrost
    auth_type: http_basic
    endpoint: http://bifrost.example:6385
    auth: {username: ironic}
  metal3:
    <<: *bifrost
    auth_type: none
    baremetal_endpoint_override: http://metal3.example:6385/v1
`;

describe("the endpoint", () => {
  test.each([
    ["http://h:6385/v1/", "http://h:6385"],
    [" HTTPS://H.example/baremetal/ ", "https://h.example/baremetal"],
    ["http://u:p@[fd00::1]:6385/v1", "http://[fd00::1]:6385"],
  ])("%s is %s", async (ironicEndpoint, expected) => {
    expect(await connect({ ironicEndpoint }).endpoint()).toBe(expected);
  });

  test("comes from config, then IRONIC_ENDPOINT, then OS_ENDPOINT", async () => {
    const env = { IRONIC_ENDPOINT: "http://second", OS_ENDPOINT: "http://third" };
    expect(await connect({ ironicEndpoint: "http://first" }, env).endpoint()).toBe("http://first");
    expect(await connect({}, env).endpoint()).toBe("http://second");
    expect(await connect({}, { ...env, IRONIC_ENDPOINT: "" }).endpoint()).toBe("http://third");
  });

  test("has no default, even when clouds.yaml exists", async () => {
    const { endpoint } = connect({}, home({ "clouds.yaml": CLOUDS }));
    await expect(endpoint()).rejects.toThrow(/^No Ironic endpoint is set.*baremetal:ironicEndpoint.*IRONIC_ENDPOINT/);
  });

  test.each(["h:6385", "ftp://h", "http://fd00::1", "http://u:hunter2/@h"])("%s is refused", async (address) => {
    const { message } = await connect({}, { IRONIC_ENDPOINT: address }).failure();
    expect(message).toMatch(/\(from IRONIC_ENDPOINT\) is not a plain HTTP URL/);
    expect(message).not.toContain("hunter2");
  });
});

describe("clouds.yaml", () => {
  test("is joined with secure.yaml, whose password stays as it was typed", async () => {
    const env = home({ "clouds.yaml": CLOUDS, "secure.yaml": "clouds: {bifrost: {auth: {password: 00123}}}" });
    const bifrost = connect({}, { ...env, OS_CLOUD: "bifrost" });
    expect(await bifrost.endpoint()).toBe("http://bifrost.example:6385");
    expect(await bifrost.login()).toMatch(/^HTTP basic user "ironic" \(from .*clouds.yaml and .*secure.yaml\)$/);
    expect([...bifrost.session.concealed]).toContain("00123");
  });

  test("is not redirected by the variables of another site", async () => {
    const other = { OS_ENDPOINT: "http://other", OS_AUTH_URL: "http://other", OS_AUTH_TYPE: "password" };
    const env = { ...home({ "clouds.yaml": CLOUDS }), ...other, IRONIC_ENDPOINT: "http://other", OS_CLOUD: "bifrost" };
    const metal3 = connect({ cloud: "metal3" }, env);
    expect(await metal3.endpoint()).toBe("http://metal3.example:6385");
    expect(await metal3.login()).toBe("no credentials");
  });

  test("takes a missing password from the environment, and a profile from clouds-public.yaml", async () => {
    const env = home({
      "clouds.yml": "clouds: {site: {profile: dc, auth: {username: me, project_id: p}, regions: [{name: west}]}}",
      "clouds-public.yaml": "public-clouds: {dc: {auth: {auth_url: 'https://keystone.example'}}}",
    });
    const settings = await Settings.resolve({ cloud: "site" }, { ...env, OS_PASSWORD: "pw", OS_USERNAME: "other" });
    expect(["auth_url", "username", "password", "region_name"].map((key) => settings.value(key))).toEqual([
      "https://keystone.example",
      "me",
      "pw",
      "west",
    ]);
  });

  test("gives the region that OS_REGION_NAME names, unless the shell is set up for another site", async () => {
    const text = `clouds: {site: {auth_type: none, endpoint: 'http://{region_name}', regions: [east, west]}}`;
    const env = { ...home({ "clouds.yaml": text }), OS_REGION_NAME: "west" };
    const endpoint = (more) => connect({ cloud: "site" }, { ...env, ...more }).endpoint();
    expect(await endpoint({})).toBe("http://west");
    expect(await endpoint({ OS_AUTH_URL: "http://other" })).toBe("http://east");
    await expect(endpoint({ OS_REGION_NAME: "north" })).rejects.toThrow("has only the regions east, west");
  });

  test.each([
    ["clouds: {prod: {endpoint: 'http://h', profile: dc, auth: {username: u, password: hunter2}}}", /the profile "dc"/],
    ["clouds: {prod: {endpoint: 'http://h', has_baremetal: false}}", /has_baremetal of cloud "prod"/],
    ["clouds:\r  prod:\r\tpassword: hunter2", /clouds.yaml:3: .* spaces, not tabs/],
    [CLOUDS, /baremetal:cloud names the cloud "prod", but .*clouds.yaml has only: bifrost, metal3/],
    ["clouds:\n  prod:\n    password: *hunter2", /clouds.yaml:3: this is not valid YAML/],
    ["clouds:\n  prod:\n    password: @hunter2", /clouds.yaml:3: this is not valid YAML/],
    ["clouds: {prod: {auth_type: v3oidcpassword, auth_url: 'http://h'}}", /"v3oidcpassword" .* is not supported/],
    ["clouds: {prod: {auth_url: 'http://h', username: u}}", /has no password: .* OS_PASSWORD/],
    [
      "clouds: {prod: {endpoint: 'https://h', cacert: /no/such.pem}}",
      /CA certificate \/no\/such.pem \(from cloud "prod"/,
    ],
  ])("mistake %# is named, and shows no password", async (text, expected) => {
    const { message } = await connect({ cloud: "prod" }, home({ "clouds.yaml": text })).failure();
    expect(message).toMatch(expected);
    expect(message).not.toContain("hunter2");
  });
});

describe("a secret of the shell", () => {
  const openrc = { OS_AUTH_URL: "http://other:5000", OS_USERNAME: "them", OS_PASSWORD: "hunter2" };

  test.each([
    [{ ironicEndpoint: "http://h", ironicUsername: "u" }, openrc, "OS_AUTH_URL"],
    [{ ironicEndpoint: "http://u@h" }, openrc, "OS_AUTH_URL"],
    [{ ironicEndpoint: "http://h", ironicUsername: "u" }, { OS_CLOUD: "x", OS_PASSWORD: "hunter2" }, "OS_CLOUD"],
    [{ cloud: "bifrost" }, openrc, "OS_AUTH_URL"],
    [{}, { ...openrc, OS_CLOUD: "bifrost" }, "OS_AUTH_URL"],
    [{ cloud: "bifrost" }, { IRONIC_ENDPOINT: "http://other", IRONIC_PASSWORD: "hunter2" }, "IRONIC_ENDPOINT"],
  ])("does not complete the login of another site: %j", async (config, env, origin) => {
    const login = connect(config, { ...home({ "clouds.yaml": CLOUDS }), ...env }).login();
    await expect(login).rejects.toThrow(new RegExp(`has no password.* goes with ${origin} was not used`));
  });

  test("is used for the endpoint that the shell names too, or where it names none", async () => {
    const env = { ...home({ "clouds.yaml": CLOUDS }), OS_PASSWORD: "pw" };
    const loginAt = (ironicEndpoint, more) => connect({ ironicEndpoint }, { ...env, ...more }).login();
    expect(await loginAt("http://bifrost.example:6385/v1", { OS_CLOUD: "bifrost" })).toMatch(/^HTTP basic/);
    expect(await loginAt("https://bifrost.example:6385", { OS_CLOUD: "bifrost" })).toBe("no credentials");
    expect(await loginAt("http://h", { OS_USERNAME: "u" })).toMatch(/^HTTP basic/);
  });
});

test.each([
  [{ "ironic-endpoint": "http://u:hunter2@h" }],
  [{ "ironic-client-key": "-----BEGIN EC PRIVATE KEY-----\nhunter2" }],
])("the command takes no secret on its command line: %j", async (flags) => {
  expect(SETTINGS).not.toHaveProperty("ironic-password");
  const { message } = await configFrom({ values: (flag) => (flags[flag] ? [flags[flag]] : []) }).catch(
    (error) => error,
  );
  expect(message).toMatch(/holds a secret.*IRONIC_PASSWORD/);
  expect(message).not.toContain("hunter2");
});

test("an endpoint with its own user ignores an openrc", async () => {
  const config = { ironicEndpoint: "http://h", ironicUsername: "u", ironicPassword: "p" };
  const login = await connect(config, { OS_AUTH_URL: "http://other", OS_AUTH_TYPE: "password" }).login();
  expect(login).toMatch(/^HTTP basic user "u"/);
});

test.each([
  [{ OS_TENANT_NAME: "p" }, { project: { name: "p", domain: { id: "default" } } }],
  [{ OS_PROJECT_NAME: "p", OS_PROJECT_DOMAIN_NAME: "D" }, { project: { name: "p", domain: { name: "D" } } }],
  [{ OS_PROJECT_ID: "1", OS_PROJECT_NAME: "p" }, { project: { id: "1" } }],
  [{ OS_DOMAIN_ID: "d" }, { domain: { id: "d" } }],
  [{ OS_SYSTEM_SCOPE: "all" }, { system: { all: true } }],
])("%j asks Keystone for the scope %j", async (env, scope) => {
  const settings = await Settings.resolve({}, { OS_USERNAME: "u", OS_PASSWORD: "p", ...env });
  expect(keystoneMethod(settings).auth.scope).toEqual(scope);
});

test.each([
  ["http://ironic.example", "", true],
  ["http://127.0.0.1", "", false],
  ["http://127.8.0.1:6385", "", false],
  ["http://[::1]", "", false],
  ["http://[::ffff:127.0.0.1]", "", false],
  ["http://0.0.0.0", "", false],
  ["http://LOCALHOST.", "", false],
  ["http://localhost.example", "", true],
  ["http://172.22.0.2", "172.22.0.0/24", false],
  ["http://172.22.1.2", "172.22.0.0/24,1.2,10.0.0.0/99", true],
  ["http://[fd00::2]:6385", "fd00::/64", false],
  ["http://[fd00::2]:6385", "fd00:0::2", false],
  ["https://ironic.example", "", false],
])("with only HTTP_PROXY set, %s and NO_PROXY=%j use a proxy: %s", (url, NO_PROXY, used) => {
  expect(proxyFor(new URL(url), { HTTP_PROXY: "proxy:3128", NO_PROXY })?.url.origin).toBe(
    used ? "http://proxy:3128" : undefined,
  );
});
