import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { CHECKOUT } from "../lab/paths";

export const FIXTURES = join(CHECKOUT, "test/fixtures");

/** One folder for each version that was released, as `npm run fixture` records it. */
export const releases = () => readdirSync(FIXTURES).filter((name) => name.startsWith("release-"));

export const readFixture = (release: string, file: string) => readFileSync(join(FIXTURES, release, file), "utf8");

/** The project that a fixture's state belongs to. */
export const projectFor = (program: string, poolPath: string) => ({
  name: "release",
  program,
  config: { prefix: "release", macPrefix: "52:54:00:7e:1e", poolPath },
});

export const replacing = (text: string, pairs: string[][]) =>
  pairs.reduce((result, [from = "", to = ""]) => result.replaceAll(from, to), text);
