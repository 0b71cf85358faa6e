import { describe, expect, onTestFinished, test } from "vitest";
import { arena, KINDS } from "./ownership-kinds";

describe.each(KINDS)("a $noun", (kind) => {
  const begin = () => arena(kind, onTestFinished);
  /** A setting as an input of the resource, and as the provider's default. */
  const WAYS = [
    { way: "an input", given: (setting) => ({ input: setting, config: {} }) },
    { way: "config", given: (setting) => ({ input: {}, config: setting }) },
  ];

  test("that is created carries the mark, is found again without state, and is still deleted", async () => {
    const { party, inputs, look } = await begin();
    const { stack, resource } = party();
    await resource.up(inputs());
    const created = await look();
    expect(created.mark).toMatchObject({ format: 2, owner: stack.owner, resource: "first", origin: "created" });

    resource.forget();
    await resource.up(inputs());
    const resumed = await look();
    expect(resumed).toMatchObject({ id: created.id, mark: { origin: "created" } });
    expect(resumed.mark.claim).not.toBe(created.mark.claim);
    await resource.destroy();
    expect(await look()).toBeUndefined();
  });

  test("that is unmarked is adopted and then released, and preview and refresh write nothing", async () => {
    const { party, inputs, look, name, writes } = await begin();
    await kind.make(name, 1);
    const before = await look();
    const { resource } = party();
    expect(await resource.preview(inputs())).toContain(`will adopt ${kind.noun} ${name}`);
    expect(writes()).toEqual([]);

    await resource.up(inputs());
    expect(resource.messages).toContain(`adopted ${kind.noun} ${name}`);
    const { length } = writes();
    await resource.preview(inputs({}, 2));
    await resource.refresh();
    expect(writes()).toHaveLength(length);

    await resource.destroy();
    expect(resource.messages.join()).toMatch(/released .* only adopted it/);
    expect(await look()).toEqual(before);
  });

  describe.each(WAYS)("with the policy as $way", ({ given }) => {
    test('adopt: "never" refuses an unmarked one and prints the import command', async () => {
      const { party, inputs, look, name, writes } = await begin();
      await kind.make(name, 1);
      const { input, config } = given({ adopt: "never" });
      const { resource } = party(config);
      const command = `pulumi import baremetal:${kind.type} first ${(await look()).id}`;
      await expect(resource.preview(inputs(input))).rejects.toThrow(command);
      await expect(resource.up(inputs(input))).rejects.toThrow(command);
      expect([resource.state, writes()]).toEqual([undefined, []]);
    });

    test('another owner\'s is refused until adopt: "always", and then the first cannot harm it', async () => {
      const { party, inputs, look } = await begin();
      const first = party();
      await first.resource.up(inputs());
      const before = await look();
      await expect(party().resource.up(inputs({}, 2))).rejects.toThrow(`is owned by ${first.stack.owner}`);
      expect(await look()).toEqual(before);

      const { input, config } = given({ adopt: "always" });
      const second = party(config);
      await second.resource.up(inputs(input));
      const taken = await look();
      expect(taken).toMatchObject({ id: before.id, mark: { owner: second.stack.owner, origin: "adopted" } });
      await expect(first.resource.up(inputs({}, 3))).rejects.toThrow(`claimed by "first" of ${second.stack.owner}`);
      await first.resource.destroy();
      expect(first.resource.messages.join()).toContain("left alone");
      expect(await look()).toEqual(taken);
    });

    test("onDelete releases what was created, and deletes what was adopted", async () => {
      const { party, inputs, look } = await begin();
      for (const onDelete of ["release", "delete"]) {
        const { input, config } = given({ onDelete });
        const { resource } = party(config);
        await resource.up(inputs(input));
        const { id } = resource;
        await resource.destroy();
        expect(await look()).toEqual(onDelete === "release" ? { id, value: 1, mark: undefined } : undefined);
      }
    });
  });

  test("follows its input where the config says otherwise", async () => {
    const { party, inputs, look, name } = await begin();
    await kind.make(name, 1);
    const { resource } = party({ adopt: "never", onDelete: "delete" });
    await resource.up(inputs({ adopt: "unowned", onDelete: "release" }));
    await resource.destroy();
    expect(await look()).toMatchObject({ mark: undefined });
  });

  test("passes between stacks that share an owner, and the older entry then only forgets it", async () => {
    const { party, inputs, look } = await begin();
    const [first, second] = [party({ owner: "site-a" }), party({ owner: "site-a" })];
    await first.resource.up(inputs());
    await second.resource.up(inputs());
    await first.resource.destroy();
    expect((await look()).mark).toMatchObject({ owner: "site-a", origin: "created" });
    await second.resource.destroy();
    expect(await look()).toBeUndefined();
  });

  test.each(["create", "adopt"])("that two stacks race to %s has one owner, and the other is told", async (race) => {
    const { party, inputs, look, name, proxy } = await begin();
    if (race === "adopt") await kind.make(name, 1);
    // Neither writes until both have looked.
    let [waiting, release] = [0, () => {}];
    const both = new Promise<void>((resolve) => (release = resolve));
    const before = () => (++waiting === 2 ? release() : both);
    proxy.inject({ at: (request) => kind.service.describe(request).writes, times: 2, before });

    const parties = [party(), party()];
    const results = await Promise.allSettled(parties.map(({ resource }) => resource.up(inputs())));
    expect(results.map(({ status }) => status).sort()).toEqual(["fulfilled", "rejected"]);
    const lost = results.findIndex(({ status }) => status === "rejected");
    const { owner } = parties[1 - lost].stack;
    expect(results[lost].reason.message).toContain(`is owned by ${owner}`);
    expect(parties[lost].resource.state).toBeUndefined();
    expect((await look()).mark.owner).toBe(owner);
  });

  test("cannot be declared twice in one program", async () => {
    const { party, inputs, look } = await begin();
    const { stack, resource } = party();
    await stack.run(async () => {
      await resource.up(inputs());
      await expect(stack.resource(kind.type, "second").up(inputs({}, 2))).rejects.toThrow('also declared by "first"');
    });
    expect(await look()).toMatchObject({ value: 1, mark: { resource: "first" } });
  });

  test("survives a rename whose new half fails before it has claimed anything", async () => {
    const { party, inputs, look, proxy } = await begin();
    const { stack, resource } = party();
    await resource.up(inputs());
    const before = await look();
    await stack.run(async () => {
      const stop = new AbortController();
      proxy.inject({ before: () => stop.abort() });
      await expect(stack.resource(kind.type, "second").up(inputs(), { signal: stop.signal })).rejects.toThrow(
        "Cancelled",
      );
      await expect(resource.destroy()).rejects.toThrow('was kept: "second" now declares it');
    });
    expect(await look()).toEqual(before);
  });

  test("that is edited or deleted outside shows in a refresh, and is put right", async () => {
    const { party, inputs, look, name } = await begin();
    const { resource } = party();
    await resource.up(inputs());
    await kind.edit(name, 2);
    await resource.refresh();
    expect(await resource.up(inputs())).toBe("update");
    expect((await look()).value).toBe(1);

    await kind.remove(name);
    await kind.make(name, 3);
    await expect(resource.up(inputs({}, 2))).rejects.toThrow(/no longer exists.*--refresh/);
    await resource.destroy();
    expect(await look()).toMatchObject({ value: 3, mark: undefined });
  });

  test("whose mark was removed is left alone until a refresh, and then counts as adopted", async () => {
    const { party, inputs, look, name } = await begin();
    const { resource } = party();
    await resource.up(inputs());
    await kind.unmark(name);
    await expect(resource.up(inputs({}, 2))).rejects.toThrow("has lost its ownership mark");
    await resource.refresh();
    await resource.up(inputs({}, 2));
    await resource.destroy();
    expect(await look()).toMatchObject({ value: 2, mark: undefined });
  });

  test("stays in state while its server is down, or another answers, and is found under any spelling", async () => {
    const { party, inputs, look, proxy } = await begin();
    const { stack, resource } = party();
    await resource.up(inputs());

    await proxy.stop();
    const tries = await stack.run(() => Promise.allSettled([resource.refresh(), resource.destroy()]));
    for (const { reason } of tries) expect(reason.message).toContain("Cannot reach");
    await proxy.listen();

    const other = await kind.startOther();
    onTestFinished(() => other.stop());
    stack.config = kind.config(other);
    await expect(resource.refresh()).rejects.toThrow("stays in state");
    await expect(resource.destroy()).rejects.toThrow("stays in state");

    stack.config = kind.respelt(proxy);
    expect(await resource.refresh()).toBe(true);
    expect(await resource.up(inputs({}, 2))).toBe("update");
    await resource.destroy();
    expect(await look()).toBeUndefined();
  });
});
