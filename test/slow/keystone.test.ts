import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { connect } from "../../tools/lab/connection";
import { createStack } from "../../tools/lab/handlers";
import { type HttpProxy, startHttpProxy } from "../../tools/lab/http-proxy";
import { IMAGES } from "../../tools/lab/images";
import { type Ironic, startIronic } from "../../tools/lab/ironic";
import { type Keystone, startKeystone } from "../../tools/lab/keystone";
import { tempFolder } from "../../tools/lab/process";

let keystone: Keystone;
let ironic: Ironic;
/** In front of Keystone, to count logins. */
let logins: HttpProxy;
let openrc: Record<string, string>;

beforeAll(async () => {
  keystone = await startKeystone();
  ironic = await startIronic({ config: keystone.ironicConfig });
  logins = await startHttpProxy(new URL(keystone.url).origin);
  const { service } = await keystone.api("POST", "/services", { service: { type: "baremetal", name: "ironic" } });
  const register = (kind: string, region_id: string, url: string) =>
    keystone.api("POST", "/endpoints", { endpoint: { service_id: service.id, interface: kind, region_id, url } });
  await keystone.api("POST", "/regions", { region: { id: "two" } });
  await register("public", "one", `${ironic.endpoint}/v1`);
  await register("internal", "one", `${ironic.endpoint}/inside`);
  await register("internal", "two", `${ironic.endpoint}/elsewhere`);
  openrc = {
    OS_AUTH_URL: logins.endpoint,
    OS_USERNAME: "admin",
    OS_PASSWORD: keystone.password,
    OS_PROJECT_NAME: "admin",
    OS_USER_DOMAIN_NAME: "Default",
  };
});
afterAll(() => Promise.all([logins?.stop(), ironic?.stop(), keystone?.stop()]));

test("a password finds Ironic in the catalogue, and many requests share one login", async () => {
  logins.reset();
  const site = connect({}, openrc);
  expect(await Promise.all(Array.from({ length: 5 }, site.status))).toEqual([200, 200, 200, 200, 200]);
  expect(await site.endpoint()).toBe(ironic.endpoint);
  expect(logins.requests).toHaveLength(1);
});

test("interface and region pick the endpoint, and a choice that is open is an error", async () => {
  const internal = { ...openrc, OS_INTERFACE: "internalURL" };
  expect(await connect({}, { ...internal, OS_REGION_NAME: "two" }).endpoint()).toBe(`${ironic.endpoint}/elsewhere`);
  await expect(connect({}, internal).endpoint()).rejects.toThrow(/several regions.*OS_REGION_NAME/);
  await expect(connect({}, { ...openrc, OS_REGION_NAME: "two" }).endpoint()).rejects.toThrow(
    /no public "baremetal" endpoint in two. It has: .*public in one/,
  );
});

test("an application credential works from clouds.yaml, by id and by name", async () => {
  const [admin] = (await keystone.api("GET", "/users?name=admin")).users;
  const created = await keystone.api("POST", `/users/${admin.id}/application_credentials`, {
    application_credential: { name: "pulumi" },
  });
  const { id, secret } = created.application_credential;
  const folder = tempFolder("clouds");
  onTestFinished(folder.remove);
  const cloud = (auth: object) => ({
    auth_type: "v3applicationcredential",
    auth: { auth_url: keystone.url, application_credential_secret: secret, ...auth },
  });
  const clouds = {
    id: cloud({ application_credential_id: id }),
    name: cloud({ application_credential_name: "pulumi", username: "admin" }),
  };
  const env = { OS_CLIENT_CONFIG_FILE: join(folder.path, "clouds.json") };
  writeFileSync(env.OS_CLIENT_CONFIG_FILE, JSON.stringify({ clouds }));
  expect(await connect({ cloud: "id" }, env).status()).toBe(200);
  expect(await connect({ cloud: "name" }, env).status()).toBe(200);
});

test("a token works as it is, under a new scope, and without Keystone's address", async () => {
  const OS_TOKEN = await keystone.token();
  expect(await connect({}, { OS_TOKEN, OS_AUTH_URL: keystone.url }).status()).toBe(200);
  expect(await connect({}, { OS_TOKEN, OS_AUTH_URL: keystone.url, OS_SYSTEM_SCOPE: "all" }).status()).toBe(200);
  expect(await connect({}, { OS_TOKEN, OS_ENDPOINT: ironic.endpoint }).status()).toBe(200);
  const { message } = await connect({}, { OS_TOKEN: "stale", OS_AUTH_URL: keystone.url }).failure();
  expect(message).toMatch(/refused a Keystone token \(from OS_TOKEN\).*may have expired/);
});

test("a revoked token is replaced, and the request sent again", async () => {
  const site = connect({}, openrc);
  await site.send();
  const token = [...site.session.concealed].at(-1) ?? "";
  await keystone.api("DELETE", "/auth/tokens", undefined, { "x-subject-token": token });
  logins.reset();
  expect(await site.status()).toBe(200);
  expect(logins.requests).toHaveLength(1);
});

test("a Keystone that stumbles is asked again", async () => {
  logins.inject({ fault: "503", times: 2 });
  expect(await connect({}, openrc).status()).toBe(200);
});

test("a wrong password is tried once, so that it locks no account", async () => {
  logins.reset();
  const site = connect({}, { ...openrc, OS_PASSWORD: "hunter2" });
  const { message } = await site.failure();
  expect(message).toMatch(/refused Keystone user "admin" \(from OS_USERNAME and OS_PASSWORD\) with HTTP 401/);
  expect(message).not.toContain("hunter2");
  await site.failure();
  expect(logins.requests).toHaveLength(1);
});

test("the token of the shell's cloud goes only where that cloud's catalogue points", async () => {
  expect(await connect({ ironicEndpoint: ironic.endpoint }, openrc).status()).toBe(200);
  const unlisted = await startHttpProxy(ironic.endpoint);
  onTestFinished(() => unlisted.stop());
  const site = connect({ ironicEndpoint: unlisted.endpoint }, openrc);
  expect((await site.failure()).message).toMatch(/401 .* no credentials.* goes with OS_AUTH_URL was not used/);
  expect(site.progress.join()).toContain("is not in the catalogue");
  expect(unlisted.requests.map(({ headers }) => headers["x-auth-token"])).toEqual([undefined]);
  const told = connect({ ironicEndpoint: unlisted.endpoint }, { ...openrc, OS_ENDPOINT: unlisted.endpoint });
  expect(await told.status()).toBe(200);
});

test("a deployment outlasts its token", async () => {
  const brief = await startKeystone({ tokenSeconds: 8 });
  onTestFinished(brief.stop);
  const slow = await startIronic({ config: brief.ironicConfig, delays: { deploy: 10 } });
  onTestFinished(slow.stop);
  await brief.listIronic(slow.endpoint);
  const counted = await startHttpProxy(new URL(brief.url).origin);
  onTestFinished(() => counted.stop());
  const stack = createStack({ ironicEndpoint: slow.endpoint }, { env: { ...openrc, OS_AUTH_URL: counted.endpoint } });
  const node = stack.resource("ironic:Node");
  await node.up({ driver: "fake-hardware" });

  counted.reset();
  await stack.resource("ironic:Deployment").up({ node: node.id, image: { source: `${IMAGES}/os.qcow2` } });
  expect(counted.requests.length).toBeGreaterThan(1);
  await node.refresh();
  expect(node.outputs.currentProvisionState).toBe("active");
});
