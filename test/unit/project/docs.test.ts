import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { CHECKOUT } from "../../../tools/lab/paths";
import { typeErrors } from "../../../tools/release/type-check";

const read = (path) => readFileSync(join(CHECKOUT, path), "utf8");
const within = (folder, ending) =>
  readdirSync(join(CHECKOUT, folder), { recursive: true })
    .filter((path) => path.endsWith(ending) && !/node_modules|venv/.test(path))
    .map((path) => join(folder, path));

const pages = ["README.md", "CONTRIBUTING.md", "CHANGELOG.md", ...within("docs", ".md")];
const withoutCode = (page) => read(page).replace(/^ *```.*?^ *```/gms, "");

/** What a block of code in the docs may use without declaring it. */
const IN_SCOPE = `
import * as Pulumi from "@pulumi/pulumi";
import * as Baremetal from "pulumi-baremetal";
import * as Inventory from "pulumi-baremetal/inventory";
declare global {
  export import pulumi = Pulumi;
  export import ironic = Baremetal.ironic;
  export import libvirt = Baremetal.libvirt;
  export import Provider = Baremetal.Provider;
  export import VirtualBareMetalHost = Baremetal.VirtualBareMetalHost;
  export import loadInventory = Inventory.loadInventory;
  const config: Pulumi.Config;
  const node: Baremetal.ironic.Node;
  const pool: Baremetal.libvirt.Pool;
  const network: Baremetal.libvirt.Network;
  const disk: Baremetal.libvirt.Volume;
  const domain: Baremetal.libvirt.Domain;
  const image: { source: string; checksum: string };
  const password: Pulumi.Output<string>;
  const userData: string;
}`;

/** The `ts` blocks of a page, each padded so that an error has the page's line number. `ts fragment` is left out. */
function blocksOf(page) {
  const text = read(page);
  return [...text.matchAll(/(?<=^ *```(?:ts|typescript)\n).*?(?=^ *```)/gms)].map(({ 0: code, index }, number) => [
    `${page}.${number}.ts`,
    text.slice(0, index).replace(/[^\n]/g, "") + code,
  ]);
}

test("the code in the docs and the examples type-checks", () => {
  const programs = Object.fromEntries([
    ...pages.flatMap(blocksOf),
    ...[...within("examples", ".ts"), "tools/release/everything.ts"].map((path) => [path, read(path)]),
  ]);
  const wrong = 'new ironic.Node("n", { drivr: "ipmi" });';
  const errors = typeErrors({ "in-scope.ts": IN_SCOPE, "wrong.ts": wrong, ...programs });
  expect(errors).toEqual([expect.stringMatching(/^wrong.ts:1: .*drivr/)]);
});

function anchorsOf(page) {
  return [...withoutCode(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w\- ]/g, "")
      .replaceAll(" ", "-"),
  );
}

function linksOf(page) {
  const text = withoutCode(page).replace(/`[^`\n]*`/g, "");
  return [...text.matchAll(/\]\((?![a-z]+:)([^)#]*)#?([^)]*)\)/g)].map(([, path, anchor]) => ({
    target: path ? join(dirname(page), path) : page,
    anchor,
  }));
}

test("no link is dead", () => {
  const dead = pages.flatMap((page) =>
    linksOf(page)
      .filter(
        ({ target, anchor }) => !existsSync(join(CHECKOUT, target)) || (anchor && !anchorsOf(target).includes(anchor)),
      )
      .map(({ target, anchor }) => `${page} -> ${target}#${anchor}`),
  );
  expect(dead).toEqual([]);
});

test("the README leads to every page", () => {
  const linked = linksOf("README.md").map(({ target }) => target);
  expect(pages.filter((page) => page !== "README.md" && !linked.includes(page))).toEqual([]);
});

test("troubleshooting quotes only messages that the source has", () => {
  const source = [...within("provider", ".ts"), ...within("sdk", ".ts")].map(read).join().replaceAll("\\`", "`");
  const quotes = [...read("docs/troubleshooting/errors.md").matchAll(/^\| `([^`]+)`/gm)].map(([, quote]) => quote);
  expect(quotes.length).toBeGreaterThan(20);
  const parts = quotes.flatMap((quote) => quote.split("…").map((part) => part.trim()));
  expect(parts.filter((part) => !source.includes(part))).toEqual([]);
});

test("each guarantee quotes a test that exists", () => {
  const tests = within("test", ".ts").map(read).join();
  const [, guaranteed] = read("docs/reference/guarantees.md").split(/^## What is (?:guaranteed|not)$/m);
  const quotes = [...guaranteed.matchAll(/^\|(?! Guarantee |-).*\| "?(.*?)"? \|$/gm)].map(([, quote]) => quote);
  expect(quotes.length).toBeGreaterThan(30);
  expect(quotes.filter((quote) => !tests.includes(quote))).toEqual([]);
});
