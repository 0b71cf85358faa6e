import { utils, write } from "@e965/xlsx";
import { expect, test } from "vitest";
import { read, refusal } from "./files";

const HEADER = ["Name", "BMC IP", "User", "Password"];

function workbook(sheets, merges = []) {
  const book = utils.book_new();
  for (const [name, rows] of Object.entries(sheets))
    utils.book_append_sheet(book, { ...utils.aoa_to_sheet(rows), "!merges": merges.map(utils.decode_range) }, name);
  return write(book, { type: "buffer", bookType: "xlsx" });
}

const passwords = (...args) => read(...args).map(({ node }) => node.bmc.password);

test("a cell is read as it shows, but a long number with all its digits", () => {
  const values = [{ t: "n", v: 417, z: "000000" }, 123456789012345, 'a,"b', { t: "s", v: "sum", f: "A1" }];
  const rows = values.map((password, index) => [`n${index}`, `10.0.0.${index + 1}`, "u", password]);
  const book = workbook({ Notes: [["Delivered in May"]], Hosts: [["Hall B"], [], HEADER, ...rows] });
  expect(passwords(book)).toEqual(["000417", "123456789012345", 'a,"b', "sum"]);
});

test("a cell that is merged down a column holds for each row", () => {
  const rows = [HEADER, ["a", "10.0.0.1", "u", "p"], ["b", "10.0.0.2", "u"]];
  expect(passwords(workbook({ Hosts: rows }, ["D2:D3"]))).toEqual(["p", "p"]);
});

test("of two sheets with hosts, one must be chosen", () => {
  const book = workbook({ East: [HEADER, ["a", "h", "u", "e"]], West: [HEADER, ["b", "h", "u", "w"]] });
  expect(refusal(book)).toMatch(/"East", "West" each have a table of hosts/);
  expect(passwords(book, { sheet: "West" })).toEqual(["w"]);
  expect(refusal(book, { sheet: "North" })).toMatch(/there is no sheet "North"/);
});

test.each([
  ["an error", { t: "e", v: 0x17 }, /^hosts\[Hosts\]:2: "Password" holds the formula error #REF!/],
  ["a date", { t: "n", v: 45000, z: "d-mmm" }, /^hosts\[Hosts\]:2: "Password" was saved as a number or a date/],
  ["more digits than a number holds", 1234567890123456800, /^hosts\[Hosts\]:2: "Password" was saved as a number/],
])("a cell with %s is refused", (_, cell, message) => {
  expect(refusal(workbook({ Hosts: [HEADER, ["a", "h", "u", cell]] }))).toMatch(message);
});

test("a workbook that is cut short is refused", () => {
  expect(refusal(workbook({ Hosts: [HEADER] }).subarray(0, 900))).toMatch(/damaged/);
});
