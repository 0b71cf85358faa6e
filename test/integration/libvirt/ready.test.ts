// What `readyWhen` and `waitForIp` do without a system in the guest. test/slow/libvirt/readiness.test.ts boots one.
import { expect, test } from "vitest";
import { secret } from "../../../provider/core/schema/secrets";
import { verdictOn } from "../../../provider/libvirt/resources/domain/cloud-init";
import { STOPPED, settle, useGuests } from "./guests";
import { BARE, serve } from "./support";

const { virsh, stack, file, define, subnet, stored } = useGuests();

test("a guest that is not ready in time fails with the end of its console log, and the next run waits again", async (context) => {
  let status = 503;
  const url = await serve(context, (_, response) => response.writeHead(status).end());
  const printed = Array.from({ length: 9000 }, (_, line) => `\x1b[32mline ${line}\x1b[0m\r\n`).join("");
  const inputs = { ...BARE, console: { logFile: file(printed) }, readyWhen: { url, timeout: "1s" } };
  const domain = stack().resource("libvirt:Domain");
  await expect(domain.up(inputs)).rejects.toThrow(
    /was not ready after 1s \(.*HTTP 503\).*\nThe end of its console log, .*:\n {2}line 8980\n[\s\S]* {2}line 8999\n/,
  );
  expect(await virsh("pool-list", "--all")).toBe("");
  await expect(domain.up(inputs)).rejects.toThrow("HTTP 503");
  status = 200;
  await settle(domain, inputs);

  await settle(domain, { ...inputs, readyWhen: { url: secret(`${url}/hunter2`) } });
  expect(String(await stored(domain))).not.toContain("hunter2");
  status = 503;
  await settle(domain, { ...inputs, running: false });
});

test("a guest that stops while it is waited for fails at once", async (context) => {
  const domain = stack().resource("libvirt:Domain");
  const url = await serve(context, (_, response) =>
    virsh("destroy", domain.name).finally(() => response.writeHead(503).end()),
  );
  await expect(domain.up({ ...BARE, readyWhen: { url } })).rejects.toThrow(
    /stopped before it was ready\..*\nSet console/,
  );
});

test.for([
  ["nothing to wait for", { readyWhen: { cloudInit: false } }, "needs cloudInit: true, tcpPort or url"],
  ["a guest that is not started", { ...STOPPED, readyWhen: { cloudInit: true } }, "running: false"],
  ["a BMC's guest", { managedByBmc: true, readyWhen: { cloudInit: true } }, "when a BMC controls power"],
  ["cloud-init with no seed", { readyWhen: { cloudInit: true } }, "does not run without a seed"],
  ["a port with no interface", { readyWhen: { tcpPort: 22 } }, "no interface that can be reached"],
  ["a port behind QEMU's NAT", { readyWhen: { tcpPort: 22 }, interfaces: [{ user: true }] }, "no interface that can"],
])("the preview refuses a wait for %s", async ([, inputs, words]) => {
  await expect(
    stack()
      .resource("libvirt:Domain")
      .preview({ ...BARE, ...inputs }),
  ).rejects.toThrow(words);
});

test("the preview refuses a wait for an agent that has no channel, or for a lease that nobody gives", async () => {
  const owner = stack();
  const [network, domain] = [owner.resource("libvirt:Network"), owner.resource("libvirt:Domain")];
  await define(
    "define",
    `<domain type="qemu"><name>${domain.name}</name><memory>65536</memory><os><type>hvm</type></os></domain>`,
  );
  await expect(domain.preview({ running: true, readyWhen: { cloudInit: true } })).rejects.toThrow("has no channel");
  await network.up({ mode: "isolated", cidrs: [`${subnet()}.0/24`], dhcp: false });
  const interfaces = [{ network: network.name, waitForIp: "lease" }];
  await expect(domain.preview({ running: true, interfaces })).rejects.toThrow("has no DHCP server");
});

test.for([
  [0, "....\nstatus: done\ndetail:\nDataSourceNoCloud", "done"],
  [
    2,
    "\nstatus: done\nextended_status: degraded done\nrecoverable_errors:\nWARNING:\n\t- Invalid network-config",
    "warned",
  ],
  [1, "\nstatus: error\nerrors:\n\t- ('scripts_user', RuntimeError())", "failed"],
  [2, "usage: cloud-init [-h]\ncloud-init: error: unrecognized arguments", "failed"],
  [0, "\nstatus: disabled\ndetail: Cloud-init disabled by cloud-init-generator", "failed"],
  [0, "\nstatus: disabled\ndetail: Cloud-init disabled by /etc/cloud/cloud-init.disabled", "done"],
])("cloud-init's exit code %i with %j counts as %s", ([exitCode, printed, outcome]) => {
  expect(verdictOn(exitCode, printed).outcome).toBe(outcome);
});
