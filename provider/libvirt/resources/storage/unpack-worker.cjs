// Runs 7-Zip, whose reads and writes block, on a thread of its own. It is JavaScript so that it runs without a build.
const { parentPort, workerData } = require("node:worker_threads");
const sevenZip = /** @type {import("7z-wasm").SevenZipModuleFactory} */ (/** @type {unknown} */ (require("7z-wasm")));

/** @type {import("./unpack").Job} */
const { packing, shared, answer } = workerData;

/** @param {import("./unpack").Request} request */
function ask(request) {
  Atomics.store(answer, 0, -1);
  parentPort?.postMessage(request);
  Atomics.wait(answer, 0, -1);
  return Atomics.load(answer, 0);
}

/** @type {string[]} */
const errors = [];
sevenZip({ print() {}, printErr: (line) => void errors.push(line) }).then(({ FS, callMain }) => {
  /** @typedef {(stream: unknown, heap: Int8Array, at: number, length: number) => number} Transfer */
  /** @type {{ read: Transfer, write: Transfer }} */
  const pipe = {
    read(_, heap, at, length) {
      const count = ask({ wants: Math.min(length, shared.length) });
      heap.set(shared.subarray(0, count), at);
      return count;
    },
    write(_, heap, at, length) {
      const count = Math.min(length, shared.length);
      shared.set(heap.subarray(at, at + count));
      ask({ gives: count, memory: heap.length });
      return count;
    },
  };
  // Emscripten's own standard streams would move one byte a call.
  const streams = /** @type {{ streams: object[] }} */ (/** @type {unknown} */ (FS)).streams;
  for (const stream of streams.slice(0, 2)) Object.assign(stream, { stream_ops: pipe });
  const status = Number(callMain(["e", "-si", "-so", `-t${packing}`, "-mmt1"]));
  parentPort?.postMessage({ status, errors });
});
