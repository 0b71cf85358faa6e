import { zipSync } from "fflate";
import { expect, test } from "vitest";
import { read, refusal } from "../unit/inventory/files";
import { readDamaged, readPasswords } from "../unit/inventory/properties";

test("a file past the limit on YAML tokens is refused", () => {
  expect(refusal("\n".repeat(5_000_100))).toMatch(/limit of 5,000,000 YAML tokens/);
});

test("a workbook that unpacks past the limit is refused", () => {
  const large = zipSync({ "xl/workbook.xml": new Uint8Array(65 << 20) }, { level: 1 });
  expect(refusal(Buffer.from(large))).toMatch(/unpacks to more than the limit of 64 MiB/);
});

test("10,000 hosts that share an anchor are within the limits", () => {
  const hosts = Array.from({ length: 10_000 }, (_, index) => `n${index}: {<<: *all, nics: [${525400000000 + index}]}`);
  const loaded = read([".all: &all {driver: ipmi, properties: {ram: 1024}}", ...hosts].join("\n"));
  expect(loaded).toHaveLength(10_000);
  expect(loaded[9999].node).toMatchObject({ name: "n9999", properties: { memory_mb: 1024 } });
});

test("a damaged file gives hosts or an InventoryError", () => readDamaged(1500));

test("any quoted password comes back unchanged", () => readPasswords(300));
