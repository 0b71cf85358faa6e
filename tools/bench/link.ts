import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";
import { join } from "node:path";
import { tempFolder } from "../lab/process";

/** A way to a libvirtd on which all bytes take half of `roundTripMs` in each direction. */
export async function slowLink({ uri, socket }: { uri: string; socket: string }, roundTripMs: number) {
  const folder = tempFolder("link");
  const path = join(folder.path, "libvirt-sock");
  const carry = (from: Socket, to: Socket) =>
    from
      .on("data", (bytes) => setTimeout(() => to.write(bytes), roundTripMs / 2))
      .on("close", () => setTimeout(() => to.destroy(), roundTripMs / 2))
      .on("error", () => {});
  const server = createServer((client) => {
    const daemon = connect(socket);
    carry(client, daemon);
    carry(daemon, client);
  });
  await once(server.listen(path), "listening");
  return {
    uri: uri.replace(socket, path),
    stop: () => new Promise((resolve) => server.close(resolve)).then(folder.remove),
  };
}
