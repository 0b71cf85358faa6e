import { createHash } from "node:crypto";
import { expect, onTestFinished, test } from "vitest";
import { Session } from "../../../provider/core/runtime/session";
import { imageServers } from "../../../provider/ironic/client/image-servers";
import { BEHIND_PROXY, startForwardProxy } from "../../../tools/lab/gateways";
import { startHttpProxy } from "../../../tools/lab/http-proxy";
import { forceNode } from "../../../tools/lab/ironic-states";
import { lab } from "../../../tools/lab/shared";
import { deployedByHand, serve } from "./support";

const sha256 = (text) => createHash("sha256").update(text).digest("hex");

/** A running machine whose image Ironic's agent would write. */
async function machine() {
  const context = await deployedByHand({ onChange: "rebuild" });
  await forceNode(lab.ironic, context.node.uuid, { deploy_interface: "direct" });
  context.proxy.reset();
  const using = (source, checksum = sha256("new")) => ({ ...context.inputs, image: { source, checksum } });
  return { ...context, using };
}

test("any answer that shows that a re-image would fail is refused while the machine runs", async () => {
  const { url } = await serve({
    "/new.img": "new",
    "/403": { status: 403 },
    "/500": { status: 500 },
    "/empty": "",
    "/loop": { status: 302, headers: { location: "/loop" } },
    "/guarded": { status: 302, headers: { location: "/login" } },
    "/login": { status: 200, headers: { "content-type": "text/html" } },
    "/OTHERS": `${sha256("new")}  other.img\n`,
    "/FOLDERS": `${sha256("new")}  ./new.img\n`,
  });
  const { deployment, using, proxy } = await machine();
  for (const [inputs, expected] of [
    [using(`${url}/403`), /image.source answers with HTTP 403.*verifyImage: false/],
    [using(`${url}/500`), /HTTP 500/],
    [using(`${url}/empty`), /an empty file/],
    [using(`${url}/loop`), /HTTP 302/],
    [using(`${url}/guarded`), /a web page/],
    [using(`${url}/new.img`, `${url}/403`), /image.checksum answers with HTTP 403/],
    [using(`${url}/new.img`, `${url}/OTHERS`), /has no checksum for new.img/],
    [using(`${url}/new.img`, `${url}/FOLDERS`), /Ironic finds no entry for exactly "new.img"/],
  ])
    await expect(deployment.preview(inputs)).rejects.toThrow(expected);

  const front = await startHttpProxy(url);
  front.inject({ at: ({ method }) => method === "GET", times: Number.POSITIVE_INFINITY, fault: "truncate" });
  await expect(deployment.up(using(`${front.endpoint}/new.img`))).rejects.toThrow(/a download that broke off/);
  expect(proxy.writes).toEqual([]);

  front.inject({ at: ({ method }) => method === "HEAD", fault: "503" });
  expect(await deployment.preview(using(`${front.endpoint}/new.img`))).not.toMatch(/cannot be checked/);
  await front.stop();
  expect(await deployment.preview(using(`${front.endpoint}/new.img`))).toMatch(/cannot be checked from here/);
});

test("a wrong digest is refused also where the image server is behind a proxy", async () => {
  const forward = await startForwardProxy();
  onTestFinished(forward.stop);
  const url = (await serve({ "/new.img": "new" })).url.replace("127.0.0.1", BEHIND_PROXY);
  const { stack, deployment, using, proxy } = await machine();
  stack.env.HTTP_PROXY = forward.url;
  await expect(deployment.up(using(`${url}/new.img`, sha256("stale")))).rejects.toThrow(/does not match/);
  expect(proxy.writes).toEqual([]);
});

test("a list gives the digest of an image's file name, and is fetched once a run", async () => {
  const { url, downloads } = await serve({ "/SUMS": `${sha256("a")}  a b.img\n${sha256("b")} *b.img\n` });
  const servers = imageServers(new Session({}, {}));
  const digests = ["a%20b.img?v=1", "b.img", "c.img"].map((name) => servers.digestOf(`${url}/${name}`, `${url}/SUMS`));
  expect(await Promise.all(digests)).toEqual([sha256("a"), sha256("b"), undefined]);
  expect(downloads).toEqual(["/SUMS"]);
  expect(await servers.digestOf(`${url}/b.img`, `${url}/missing`)).toBeUndefined();
});
