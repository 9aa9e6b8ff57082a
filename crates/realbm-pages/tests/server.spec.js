// The server's guards, tried on the lesson that each test starts.

import { spawnSync } from "node:child_process";
import { BINARY, expect, expectRefusal, open, shown, test } from "./fixtures.js";

test("only its own host and origin are answered @explore", async ({ request, lesson }) => {
  const { port } = new URL(lesson.url);
  const status = async (/** @type {Record<string, string>} */ headers) =>
    (await request.post("/api/grbm", { data: {}, headers })).status();
  expect(await status({ origin: lesson.url })).toBe(200);
  expect(await status({ host: `localhost:${port}`, origin: `http://localhost:${port}` })).toBe(200);
  for (const host of [`lesson.test:${port}`, `127.0.0.1.lesson.test:${port}`, "127.0.0.1"]) {
    expect(await status({ host })).toBe(403);
    expect((await request.get("/", { headers: { host } })).status()).toBe(403);
  }
  for (const origin of ["http://lesson.test", "null", `${lesson.url}0`])
    expect(await status({ origin })).toBe(403);
  expect(await status({ "content-type": "text/plain" })).toBe(415);
  expect((await request.get("/api/quiz/reset")).status()).toBe(405);
  expect((await request.get("/package.json")).status()).toBe(404);
  expect((await request.get("/")).headers()["content-security-policy"]).toContain("default-src 'self'");
});

test("bad values, too much work and too much data each get a message @explore", async ({ request }) => {
  const source = { data: { shape: "ring" }, seed: 0 };
  /** @type {[string, unknown, number, RegExp][]} */
  const cases = [
    ["grbm", { precision: -1 }, 422, /^precision must be from 0.25 to 4, not -1$/],
    ["grbm", { w1: "heavy" }, 400, /w1: invalid type/],
    ["grbm", { w3: 1 }, 400, /unknown field `w3`/],
    ["grbm", Buffer.from("{"), 400, /cannot read the request/],
    ["covariance", { model: "grbm" }, 422, /model must be mcrbm or mpot/],
    ["spike-slab", { w1_length: 1e300 }, 422, /w1_length must be from 0 to 4/],
    ["cost/measure", { dim: 1e6 }, 422, /dim must be one of/],
    ["playground/start", { source, model: "mpot", units: 1e6 }, 422, /units must be from 1 to 8/],
    ["playground/step", { run: 1, updates: 1e9 }, 422, /updates must be from 1 to 10000/],
    ["playground/points", { seed: 0, data: { drawn: Array(5001).fill([0, 0]) } }, 422, /has 5001/],
    ["playground/points", { seed: 0, data: { text: "1,2\n".repeat(300_000) } }, 413, /1 MiB/],
    ["quiz/answer", { question: "mpot-units", seed: 0, answer: { choice: 9 } }, 422, /from 0 to 3/],
    ["quiz/question", { question: "none" }, 422, /no question named/],
    ["nothing", {}, 404, /no call named/],
  ];
  for (const [name, data, status, message] of cases) {
    const response = await request.post(`/api/${name}`, {
      data,
      headers: { "content-type": "application/json" },
    });
    expect([response.status(), await response.json()]).toEqual([
      status,
      { error: expect.stringMatching(message) },
    ]);
  }
});

test("a request that is abandoned stops its work @explore", async ({ request, lesson }) => {
  const started = await request.post("/api/playground/start-patches", { data: { model: "mcrbm" } });
  const { run } = await started.json();
  const step = async () =>
    (await (await request.post("/api/playground/step", { data: { run, updates: 1 } })).json()).updates;
  // Whether the server had begun by the time of the hang-up depends on the machine's load; it must never finish.
  const abandoned = fetch(`${lesson.url}/api/playground/step`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ run, updates: 10_000 }),
    signal: AbortSignal.timeout(100),
  });
  await expect(abandoned).rejects.toThrow(/timeout/);
  expect(await step()).toBeLessThan(10_000);
});

test("a port that is taken gets one clear line @explore", ({ lesson, progress }) => {
  const { port } = new URL(lesson.url);
  const { status, stderr } = spawnSync(BINARY, ["explore", "--port", port, "--progress", progress], {
    encoding: "utf8",
  });
  expect([status, stderr]).toEqual([
    1,
    expect.stringMatching(/^error: cannot listen on .*--port 0 takes any free port\n$/),
  ]);
});

test("a page opens with a closing slash, and an unknown address gets a page @explore", async ({
  page,
  errors,
}) => {
  await open(page, "/grbm/?w1=1");
  await expect(shown(page.locator("#grbm"), "mean")).toHaveText("1.00");
  await expect(page.locator("nav [aria-current]")).toContainText("Gaussian RBM");
  await open(page, "/grmb/one");
  await expect(page.locator("main")).toContainText("The lesson has no /grmb/one.");
  await expectRefusal(errors, 404);
});
