// xz, bzip2 and zstd, through the system's programs. Node has none of them, and the packages on npm either skip
// checksums or lack filters that images use.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { messageOf, ProviderError } from "../../../core/runtime/errors";
import { Damaged, type PackedInput, type Unpacking } from "./unpack-input";

/** The program that unpacks an image cannot be started, so nothing is known about the image. */
export class NoUnpacker extends ProviderError {}

/** Yields what the program unpacks from all of `input`, and returns its warnings. */
async function* run(program: string, flags: string[], input: PackedInput): AsyncGenerator<Buffer, string> {
  // Variables such as XZ_OPT and BZIP2 could turn a check off.
  const env = { PATH: process.env.PATH, LC_ALL: "C" };
  const child = spawn(program, ["--decompress", "--stdout", ...flags], { env });
  await once(child, "spawn").catch((error) => {
    throw new NoUnpacker(
      `Cannot run ${program} to unpack the image (${messageOf(error)}). Install ${program} on the machine that runs Pulumi, or unpack the image first.`,
    );
  });
  const ended = Promise.all([once(child, "close"), text(child.stderr)]);
  // A program that stops reading says why in its status. The rest of the input is still read, for its digest.
  child.stdin.on("error", () => {});
  async function feed(): Promise<void> {
    for await (const chunk of input) await new Promise((done) => child.stdin.write(chunk, done));
    child.stdin.end();
  }
  const fed = feed();
  fed.catch(() => child.kill());
  try {
    yield* child.stdout;
    await fed;
  } finally {
    child.stdin.destroy();
    child.stdout.destroy();
  }
  const [[status, signal], said] = await ended;
  if (status === 0) return said;
  if (signal)
    throw new ProviderError(
      `${program} was ended by ${signal} while it unpacked the image. Check the free memory of the machine that runs Pulumi, and run again.`,
    );
  if (/memory usage limit|requires too much memory/i.test(said))
    throw new ProviderError(`The ${program} image has a dictionary of over 256 MiB. Unpack it first.`);
  const [firstLine = ""] = said.trim().split("\n");
  throw new Damaged(firstLine.replace(/^.*stdin\S* ?: |^\w+: |[\s.;]+$/g, "").toLowerCase());
}

export async function* unxz(input: PackedInput): Unpacking {
  // Each further thread would hold a dictionary of its own.
  yield* run("xz", ["--format=xz", "--threads=1", "--memlimit-decompress=260MiB"], input);
  return [];
}

/** pzstd announces each frame in a frame that is to be skipped. zstd accepts a file that ends after one of those. */
const ENDS_IN_ANNOUNCEMENT = /502a4d1804000000.{8}$/;

export async function* unzstd(input: PackedInput): Unpacking {
  yield* run("zstd", ["--memory=256MiB"], input);
  if (ENDS_IN_ANNOUNCEMENT.test(input.tail.subarray(-12).toString("hex"))) throw new Damaged("unexpected end of file");
  return [];
}

/** Ends each bzip2 member, at any bit. A checksum of 32 bits follows. */
const END_OF_MEMBER = (0x177245385090).toString(2).padStart(48, "0");

export async function* bunzip2(input: PackedInput): Unpacking {
  const warnings = yield* run("bzip2", [], input);
  if (!warnings.includes("trailing garbage")) return [];
  // bzip2 does not say where it stopped, so the last member's end is looked for.
  const bits = [...input.tail].map((byte) => byte.toString(2).padStart(8, "0")).join("");
  const end = bits.lastIndexOf(END_OF_MEMBER);
  const trailer = input.tail.subarray(end < 0 ? 0 : Math.ceil((end + END_OF_MEMBER.length + 32) / 8));
  if (trailer.length === 0) throw new Damaged("a member has an invalid header");
  return [trailer];
}
