// The library as WebAssembly, off the page's own thread. Messages are JSON, and are answered in turn.

/** @typedef {{memory: WebAssembly.Memory, room: (length: number) => number, answer: () => number}} Exports */

const host = { seconds: () => performance.now() / 1000, random: Math.random };

async function load() {
  const response = await fetch(new URL("../realbm.wasm", import.meta.url));
  if (!response.ok) throw new Error(`realbm.wasm gave status ${response.status}`);
  // From its bytes, since not every server names the type that streaming needs.
  const { instance } = await WebAssembly.instantiate(await response.arrayBuffer(), { host });
  return /** @type {Exports} */ (instance.exports);
}

const loaded = load();
// A failure is reported with the first message.
loaded.catch(() => {});

addEventListener("message", async ({ data }) => {
  try {
    const { memory, room, answer } = await loaded;
    // The buffer is read last, since making room may replace it.
    const bytes = (/** @type {number} */ length) => {
      const start = room(length) >>> 0;
      return new Uint8Array(memory.buffer, start, length);
    };
    const message = new TextEncoder().encode(data);
    bytes(message.length).set(message);
    postMessage(JSON.parse(new TextDecoder().decode(bytes(answer()))));
  } catch (cause) {
    postMessage({ broken: String(cause) });
  }
});
