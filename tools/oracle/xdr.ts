/** Reads the arguments of a libvirt call, one after another, as remote_protocol.x lays them out. */
export function argumentsOf(body: Buffer) {
  let at = 0;
  function bytes(length: number) {
    const start = at;
    at += Math.ceil(length / 4) * 4;
    return body.subarray(start, start + length);
  }
  const uint = () => bytes(4).readUInt32BE();
  const text = () => bytes(uint()).toString();
  const uuid = () =>
    bytes(16)
      .toString("hex")
      .replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
  /** A network or a pool. */
  const named = () => ({ name: text(), uuid: uuid() });
  return {
    uint,
    text,
    named,
    hyper: () => Number(bytes(8).readBigUInt64BE()),
    domain: () => ({ ...named(), id: uint() }),
    volume: () => ({ pool: text(), name: text(), key: text() }),
  };
}

export type Arguments = ReturnType<typeof argumentsOf>;
