// From the inputs to what libvirt is asked to make.

import { ProviderError } from "../../../core/runtime/errors";
import { formatSize, parseSize } from "../../../core/schema/units";
import type { WriteHost } from "../../client/host";
import { titlesOf } from "../storage/attachments";
import { noteBase } from "../storage/bases";
import { resolveChecksum } from "../storage/checksum-file";
import { driverFormat, hasSize } from "../storage/facts";
import { withImage } from "../storage/image";
import type { VolumeNotes } from "../storage/notes";
import { type Content, inMemory, sourceLabel } from "../storage/source";
import { attachmentsOf, searchUsers } from "../storage/users";
import { requireVolume } from "../storage/volumes";
import type { Recipe } from "../storage/write";
import { contentOf } from "./content";
import type { VolumeChange } from "./inputs";

/** `use` may be called again, if a download breaks off. It also gets what the record is to say of the content. */
export async function withRecipe<T>(
  host: WriteHost,
  change: VolumeChange,
  use: (recipe: Recipe, made: VolumeNotes["content"]) => Promise<T>,
): Promise<T> {
  const { inputs } = change;
  const { source, content, cloneOf, backingVolume, name, size, permissions, unpack = true } = inputs;
  const common = { capacity: size === undefined ? 0 : parseSize(size), permissions };
  const declared = inputs.format && driverFormat({ format: inputs.format });
  if (content !== undefined) return use({ ...common, content: inMemory(Buffer.from(content)) }, contentOf(change, {}));
  if (source) {
    const checksum = inputs.checksum && (await resolveChecksum(inputs.checksum, source, host.operation));
    return withImage({ source, checksum, unpack }, host.operation, (image) => {
      const made = contentOf(change, { checksum });
      const recipe = { ...common, content: size === undefined ? image : within(image, size, source) };
      return use(recipe, made && { ...made, unpacked: image.packing ? unpack : undefined });
    });
  }

  const reference = cloneOf ?? backingVolume;
  if (reference === undefined) {
    return use({ ...common, format: declared ?? (/\.(raw|img)$/.test(name) ? "raw" : "qcow2") }, undefined);
  }
  const other = await requireVolume(host, reference);
  if (size !== undefined && common.capacity < other.capacity && !hasSize(other.capacity, size)) {
    const [it, its] = cloneOf ? ["copy", "original"] : ["overlay", "base"];
    throw new ProviderError(
      `The ${it} ${name} cannot be smaller than its ${its}. Set \`size\` to ${formatSize(other.capacity)} or more.`,
    );
  }
  const attachments = cloneOf ? (await searchUsers(host, other.volume)).attachments : await attachmentsOf(host, other);
  const writers = attachments.filter((one) => one.live && one.target && !one.readOnly);
  if (writers.length > 0) {
    throw new ProviderError(
      `Will not ${cloneOf ? "copy" : "make an overlay on"} volume ${reference} while ${titlesOf(writers).join(", ")} writes to it. Shut that guest down first.`,
    );
  }
  if (!cloneOf) {
    noteBase(host, other.path);
    return use({ ...common, capacity: common.capacity || other.capacity, format: "qcow2", backing: other }, undefined);
  }
  if (other.posesAs) {
    throw new ProviderError(
      `The raw volume ${reference} begins with a ${other.posesAs} header, which libvirt would follow instead of copying the disk. Copy it on the host with \`qemu-img convert -f raw\`.`,
    );
  }
  const recipe = {
    ...common,
    capacity: common.capacity || other.capacity,
    format: declared ?? driverFormat(other),
    original: other.volume,
  };
  return use(recipe, contentOf(change, { originalKey: other.key }));
}

/** Stops a source that is plainly too large. An image's own tables may take it a little past the size that a guest sees. */
function within(content: Content, size: string | number, source: string): Content {
  const most = parseSize(size) * 1.1 + 16 * 2 ** 20;
  async function* chunks() {
    let length = 0;
    for await (const chunk of content.chunks) {
      length += chunk.length;
      if (length > most) {
        throw new ProviderError(
          `The image in ${sourceLabel(source)} is larger than the volume's size of ${size}, and never shrinks. Raise \`size\`.`,
        );
      }
      yield chunk;
    }
  }
  return { length: content.length, chunks: chunks() };
}
