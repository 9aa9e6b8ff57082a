import { mean, points, subpaths } from "./drawn.js";
import { expect, expectRefusal, open, press, set, settled, shown, test } from "./fixtures.js";

/** @param {import("@playwright/test").Locator} figure */
const nats = async (figure) =>
  (await figure.locator(".nats").allTextContents()).map((text) => Number(text.replace("−", "-")));

/** @param {import("@playwright/test").Locator} figure */
const updates = async (figure) =>
  Number.parseInt((await shown(figure, "updates").innerText()).replace(",", ""), 10);

test("four models learn the clusters, with play, pause, step and restart", async ({ page }) => {
  await open(page, "/playground?data=clusters");
  const figure = page.locator("#points");
  const atStart = await nats(figure);
  expect(atStart).toHaveLength(4);

  await figure.getByRole("button", { name: "Play" }).click();
  await expect.poll(() => updates(figure), { timeout: 200_000 }).toBeGreaterThanOrEqual(2000);
  await press(figure, "Pause");
  const paused = await updates(figure);
  await press(figure, "Step");
  expect(await updates(figure)).toBe(paused + 50);

  // Three far-apart clusters of sd 0.45 have this entropy, and 300 held-out points measure it to 0.06.
  const best = -Math.log(3 * 2 * Math.PI * Math.E * 0.45 ** 2);
  const scores = await nats(figure);
  expect(Math.abs(Math.max(...scores) - best)).toBeLessThan(0.24);
  expect(scores.filter((score, index) => score > atStart[index] + 0.5).length).toBeGreaterThanOrEqual(3);
  const panel = figure.locator("[data-model] .plane").nth(scores.indexOf(Math.max(...scores)));
  expect(await subpaths(panel.locator(".band").nth(3))).toHaveLength(3);
  const width = Number(await panel.locator(".area").getAttribute("width"));
  const draws = (await subpaths(panel.locator(".dots"))).map(([[x, y]]) => [
    (8 * (x - 1)) / width - 4,
    4 - (8 * (y - 1)) / width,
  ]);
  const centres = [
    [-1.8, -1.2],
    [1.9, -0.8],
    [-0.1, 1.9],
  ];
  expect(
    mean(draws.map(([x, y]) => Number(centres.some(([u, v]) => Math.hypot(x - u, y - v) < 1.35)))),
  ).toBeGreaterThan(0.9);

  await set(figure, { samples: false });
  await expect(panel.locator(".dots")).toHaveCount(0);
  await press(figure, "Restart");
  expect([await updates(figure), await nats(figure)]).toEqual([0, atStart]);
});

test("each shape is its own data, and trains", async ({ page }) => {
  await open(page, "/playground?units=2");
  const figure = page.locator("#points");
  const radii = (await points(figure.locator(".data"), ".dots")).map(([x, y]) => Math.hypot(x, y));
  expect(mean(radii)).toBeCloseTo(2.2, 1);
  const scores = new Set();
  for (const shape of ["Cross", "Funnel", "Banana"]) {
    await press(figure, shape);
    await press(figure, "Step");
    expect((await nats(figure)).every((score) => score > -6 && score < 0)).toBe(true);
    scores.add(String(await nats(figure)));
  }
  expect(scores.size).toBe(3);
});

test("drawn points are trained on, and travel in the address", async ({ page }) => {
  await open(page, "/playground?data=draw&units=2");
  const figure = page.locator("#points");
  const pad = figure.locator(".data");
  await pad.scrollIntoViewIfNeeded();
  const area = await pad.locator(".area").boundingBox();
  if (!area) throw new Error("the pad is not drawn");
  await page.mouse.move(area.x + area.width / 4, area.y + area.height / 4);
  await page.mouse.down();
  await page.mouse.move(area.x + (3 * area.width) / 4, area.y + area.height / 4, { steps: 15 });
  await page.mouse.up();
  await expect(page).toHaveURL(/#drawn=/);
  await page.reload();
  await settled(page);
  const drawn = await points(pad, ".dots");
  expect(drawn).toHaveLength(80);
  expect(drawn.every(([x, y]) => Math.abs(x) < 2.5 && Math.abs(y - 2) < 0.5)).toBe(true);
  await press(figure, "Step");
  expect((await nats(figure)).every(Number.isFinite)).toBe(true);
  await press(figure, "Clear");
  await expect(shown(figure, "sizes")).toHaveText("No points yet.");
});

test("pasted columns are read in their own units, and bad ones get a message", async ({ page, errors }) => {
  await open(page, "/playground?data=paste&units=2");
  const figure = page.locator("#points");
  const rows = Array.from({ length: 100 }, (_, row) =>
    [1000 + 50 * Math.sin(row), Math.cos(2.3 * row)].map((value) => value.toFixed(4)),
  );
  const paste = async (/** @type {string[]} */ lines) => {
    await figure.getByRole("textbox").fill(lines.join("\n"));
    await settled(page);
  };

  await paste(["mass;tilt", ...rows.map((row) => row.join(";").replaceAll(".", ",")), "1001,5;"]);
  await expect(shown(figure, "sizes")).toHaveText(
    "80 points to train on, 20 held out; rows left out for a missing cell: 1.",
  );
  const masses = (await points(figure.locator(".data"), ".dots")).map(([mass]) => mass);
  expect(mean(masses)).toBeCloseTo(mean(rows.map(([mass]) => Number(mass))), 1);
  expect((await nats(figure)).every(Number.isFinite)).toBe(true);

  /** @type {[string[], RegExp][]} */
  const faults = [
    [rows.map((row, index) => (index === 40 ? "1000\toops" : row.join("\t"))), /line 41.*oops/],
    [rows.map(([mass]) => `${mass} 7`), /Column 2 has one value only/],
    [rows.slice(0, 5).map(String), /needs from 20 to 5000 points, and has 5/],
  ];
  for (const [lines, message] of faults) {
    await paste(lines);
    await expect(figure.getByRole("alert")).toHaveText(message);
    await expectRefusal(errors, 422);
  }

  await expect(page).toHaveURL(/#pasted=/);
  await press(figure, "Ring");
  await expect(page).not.toHaveURL(/pasted/);
});

test("filters form on patches", async ({ page }) => {
  await open(page, "/playground?data=draw");
  const figure = page.locator("#patches");
  // A bar or an edge has most of its energy in a few pixels; noise has a kurtosis near 3.
  const kurtosis = () =>
    figure
      .locator("canvas")
      .first()
      .evaluate((/** @type {HTMLCanvasElement} */ canvas) => {
        const bytes = canvas.getContext("2d")?.getImageData(0, 0, canvas.width, canvas.height).data ?? [];
        let [count, squares, fourths] = [0, 0, 0];
        for (let at = 0; at < bytes.length; at += 4) {
          if (bytes[at + 3] === 0) continue;
          count += 1;
          squares += (bytes[at] - 127.5) ** 2;
          fourths += (bytes[at] - 127.5) ** 4;
        }
        return (fourths * count) / squares ** 2;
      });
  const before = await kurtosis();
  await figure.getByRole("button", { name: "Play" }).click();
  await expect.poll(kurtosis, { timeout: 200_000 }).toBeGreaterThan(1.4 * before);
});

test("filters keep their places, and leaving the page closes its runs @explore", async ({
  page,
  request,
}) => {
  const started = page.waitForResponse("**/api/playground/start-patches");
  await open(page, "/playground?data=draw");
  const { run } = await (await started).json();
  /** @returns {Promise<number[]>} */
  const filters = async (/** @type {number} */ updates) =>
    (await (await request.post("/api/playground/step", { data: { run, updates } })).json()).banks[0].values;
  const [before, after] = [await filters(300), await filters(10)];
  const dot = (/** @type {number[]} */ a, /** @type {number[]} */ b) =>
    mean(a.map((entry, at) => entry * b[at]));
  expect(dot(before, after) / Math.sqrt(dot(before, before) * dot(after, after))).toBeGreaterThan(0.8);

  await open(page, "/");
  const step = async () =>
    (await request.post("/api/playground/step", { data: { run, updates: 1 } })).status();
  await expect.poll(step).toBe(410);
});

test("points can be drawn by keyboard, the words fit their count, and Step keeps a finished run", async ({
  page,
}) => {
  await open(page, "/playground?data=draw&units=1");
  const figure = page.locator("#points");
  await figure.locator(".data").press("Space");
  await expect(shown(figure, "sizes")).toHaveText("5 drawn so far. Training needs 20 points, so draw more.");
  await expect(figure.getByRole("alert")).toBeEmpty();
  for (let puff = 0; puff < 5; puff++) for (const key of ["ArrowUp", "Space"]) await page.keyboard.press(key);
  await expect(shown(figure, "sizes")).toContainText("points to train on");
  await settled(page);

  await figure.getByRole("button", { name: "Play" }).click();
  await expect(shown(figure, "updates")).toHaveText("3,000 of 3,000: finished", { timeout: 200_000 });
  const scores = await nats(figure);
  await figure.getByRole("button", { name: "Step" }).dispatchEvent("click");
  await settled(page);
  expect([await updates(figure), await nats(figure)]).toEqual([3000, scores]);
  for (const curve of await figure.locator(".curve").all()) {
    const [top, height] = await Promise.all(
      ["y", "height"].map(async (name) => Number(await curve.locator(".area").getAttribute(name))),
    );
    const [line] = await subpaths(curve.locator(".line.marg"));
    expect(line.every(([, y]) => y >= top && y <= top + height)).toBe(true);
  }
});
