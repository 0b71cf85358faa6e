// The default suite draws a few cases of these, and the slow one many more.
import fc from "fast-check";
import { expect } from "vitest";
import { InventoryError } from "../../../provider/inventory";
import { read, SAMPLES, sample } from "./files";

export function readDamaged(numRuns: number) {
  const scraps = fc.constantFrom(
    "",
    "\n",
    ":",
    ": ",
    "- ",
    "{",
    "[",
    "]",
    '"',
    ",",
    "*a",
    "&a ",
    "? ",
    "<<: ",
    "~",
    "---\n",
  );
  fc.assert(
    fc.property(fc.constantFrom(...SAMPLES), fc.nat(), fc.nat(40), scraps, (name, place, length, scrap) => {
      const text = sample(name);
      const start = place % text.length;
      try {
        read(text.slice(0, start) + scrap + text.slice(start + length));
      } catch (error) {
        expect(error).toBeInstanceOf(InventoryError);
      }
    }),
    { seed: 1, numRuns },
  );
}

export function readPasswords(numRuns: number) {
  const passwords = fc.string({ unit: fc.constantFrom(..."aB1 ,;\t|\"'\\#&*!:{}é😀"), minLength: 1 });
  fc.assert(
    fc.property(passwords, (password) => {
      const csv = `name,bmc,user,password\nn0,10.0.0.1,admin,"${password.replaceAll('"', '""')}"`;
      const yaml = `hosts:\n- name: n0\n  bmc: {address: h, username: u, password: ${JSON.stringify(password)}}`;
      for (const text of [csv, yaml]) expect(read(text)[0].node.bmc.password).toBe(password);
    }),
    { seed: 1, numRuns },
  );
}
