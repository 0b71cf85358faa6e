import { expect, test } from "vitest";
import { uniqueMac } from "../../../tools/lab/shared";
import { STOPPED, settle, useGuests } from "./guests";

const { virsh, stack, subnet, xml, created } = useGuests();

async function lab() {
  const [owner, net] = [stack(), subnet()];
  const network = owner.resource("libvirt:Network");
  await network.up({ mode: "isolated", cidrs: [`${net}.0/24`] });
  const at = (last, hostname?) => ({
    ...STOPPED,
    interfaces: [{ network: network.name, ip: `${net}.${last}`, hostname }],
  });
  /** By the last byte of each address, its MAC. The running network and the stored one must agree. */
  async function entries() {
    const [live, kept] = await Promise.all(
      [[], ["--inactive"]].map(async (flags) => {
        const hosts = (await xml("net-dumpxml", network.name, ...flags)).all("ip/dhcp/host");
        return Object.fromEntries(hosts.map((host) => [host.get("@ip").split(".")[3], host.get("@mac")]));
      }),
    );
    expect(live).toEqual(kept);
    return live;
  }
  const records = async () => (await virsh("secret-list")).split(`address/${network.name}/`).length - 1;
  return { owner, net, network, at, entries, records, guest: (...args) => created(at(...args), owner) };
}

const macOf = (guest) => guest.outputs.macs[0];

test.for([false, true])(
  "the address and name of a guest that was undefined by hand go to a new one (refresh: %s)",
  async (refresh) => {
    const { guest, entries, records } = await lab();
    const old = await guest(10, "web");
    await virsh("undefine", old.name);
    if (refresh) await old.refresh();
    const newOwner = await guest(10, "web");
    await old.destroy();
    expect([await entries(), await records()]).toEqual([{ 10: macOf(newOwner) }, 1]);
  },
);

test("the entry of a guest that was undefined by hand goes with its resource", async () => {
  const { guest, entries, records } = await lab();
  const old = await guest(10);
  await virsh("undefine", old.name);
  await old.destroy();
  expect([await entries(), await records()]).toEqual([{}, 0]);
});

test("guests trade addresses and names, in a pair or in a ring", async () => {
  const { owner, at, guest, entries } = await lab();
  const guests = [await guest(10, "a"), await guest(11, "b"), await guest(12, "c")];
  const [a, b, c] = guests.map(macOf);
  const apply = (...wanted) =>
    owner.run(() => Promise.all(guests.map((one, index) => settle(one, at(...wanted[index])))));
  await apply([11, "a"], [10, "b"], [12, "c"]);
  expect(await entries()).toEqual({ 10: b, 11: a, 12: c });
  await apply([12, "b"], [11, "c"], [10, "a"]);
  expect(await entries()).toEqual({ 10: c, 11: b, 12: a });
});

test("an entry that is not the stack's own is never taken", async () => {
  const { owner, net, network, at, guest, entries } = await lab();
  const [byHand, foreign, ours] = [uniqueMac(), await created(at(11)), await guest(12)];
  await virsh(
    "net-update",
    network.name,
    "add",
    "ip-dhcp-host",
    `<host mac='${byHand}' ip='${net}.10'/>`,
    "--live",
    "--config",
  );
  await expect(ours.up(at(10))).rejects.toThrow("If that entry is stale, remove it");
  await expect(ours.up(at(11))).rejects.toThrow(`of domain ${foreign.name}`);
  await virsh("undefine", foreign.name);
  await expect(ours.up(at(11))).rejects.toThrow("already reserved");
  await expect(guest(12)).rejects.toThrow("take the address from it, in an earlier run");
  const twins = [0, 1].map(() => owner.resource("libvirt:Domain"));
  await expect(owner.run(() => Promise.all(twins.map((one) => one.preview(at(20)))))).rejects.toThrow(
    `address ${net}.20`,
  );
  expect(await entries()).toEqual({ 10: byHand, 11: macOf(foreign), 12: macOf(ours) });
});

test("a network takes the records of its entries with it", async () => {
  const { network, guest, records } = await lab();
  await virsh("undefine", (await guest(10)).name);
  await network.destroy();
  expect(await records()).toBe(0);
});
