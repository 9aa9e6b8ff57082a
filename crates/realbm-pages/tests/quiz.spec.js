import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { expect, expectRefusal, open, press, set, settled, shown, startLesson, test } from "./fixtures.js";

/** @param {import("@playwright/test").Page} page @param {string} option @param {string} [lesson] */
async function answerOnUnits(page, option, seed = 1, lesson = "") {
  await open(page, `${lesson}/quiz?question=mpot-units&seed=${seed}`);
  await page.getByRole("radio", { name: option }).check();
  await press(page.locator("#question"), "Check");
}

/** @param {import("@playwright/test").Page} page */
const mpotRow = (page) => page.locator("#mastery li", { hasText: "mPoT" });

test("a choice is marked and explained at once, and feeds mastery", async ({ page }) => {
  await answerOnUnits(page, "Bernoulli");
  await expect(page.locator(".feedback")).toContainText(/Not quite.*Gamma distribution/);
  await expect(page.locator(".option", { hasText: "Gamma" })).toContainText("right");
  await expect(mpotRow(page)).toContainText(/1 of 8 tried · needs practice\s*0%/);

  await answerOnUnits(page, "Gamma");
  await expect(page.locator(".feedback")).toContainText("not scored again");
  await answerOnUnits(page, "Gamma", 2);
  await expect(mpotRow(page).locator("b")).toHaveText("6%");

  await page.keyboard.press("Enter");
  await expect(page).not.toHaveURL(/mpot-units/);
  await expect(page.locator(".prompt")).toBeFocused();
  await page.getByLabel("Ask about").selectOption("ssrbm");
  await expect(shown(page.locator("#question"), "topic")).toHaveText("Spike and slab");
});

test("a number is marked against the values in the question", async ({ page, errors }) => {
  await open(page, "/quiz?question=mcrbm-variance&seed=5");
  const length = Number(await page.locator(".prompt mn").textContent());
  const input = page.getByLabel("Your answer");
  await input.fill("a half");
  await input.press("Enter");
  await expect(page.locator("#question > .problem")).toContainText("Type one number");
  await expectRefusal(errors, 422);
  await expect(page.locator("#mastery li").nth(1)).toContainText("0 of 9 tried");

  await input.fill(`1/${1 + length ** 2}`);
  await input.press("Enter");
  await expect(page.locator(".feedback")).toContainText("Right.");
  await expect(page.locator("#mastery li b").nth(1)).toHaveText("11%");
});

test("picture tasks are judged by what the controls do", async ({ page }) => {
  const card = page.locator("#question");
  /** @type {[string, Record<string, number | boolean>][]} */
  const solutions = [
    ["task-three-peaks", { w1: 2, w2: -2, b1: -4, b2: -4, precision: 2 }],
    ["task-heavy-tails", { r1_length: 4, shape: 1.8 }],
    ["task-break", { w2_angle: 30, w2_length: 0.8 }],
  ];
  for (const [task, settings] of solutions) {
    await open(page, `/quiz?question=${task}`);
    await set(card, settings);
    await press(card, "Check");
    await expect(card.locator(".feedback")).toContainText("Right.");
  }
  for (const task of ["task-thin-ellipse", "task-slow-inverse", "task-repair"]) {
    await open(page, `/quiz?question=${task}`);
    await expect(card.locator(".chart .line").first()).toBeAttached();
    await press(card, "Check");
    await expect(card.locator(".feedback")).toContainText("Not quite.");
  }
  await expect(card.locator(".feedback")).toContainText("The margin is");
});

test("mastery survives a restart on another port, and can be reset @explore", async ({
  page,
  lesson,
  progress,
}) => {
  await answerOnUnits(page, "Gamma");
  const again = await startLesson(["--progress", progress]);
  try {
    await lesson.stop();
    await open(page, `${again.url}/quiz?question=mpot-name`);
    const panel = page.locator("#mastery");
    await expect(mpotRow(page).locator("b")).toHaveText("13%");
    await expect(shown(panel, "module")).toHaveText("3%");

    await press(panel, "Reset mastery…");
    await press(page.getByRole("dialog"), "Keep them");
    await expect(shown(panel, "module")).toHaveText("3%");
    await press(panel, "Reset mastery…");
    await press(page.getByRole("dialog"), "Reset");
    await expect(shown(panel, "module")).toHaveText("0%");
    expect(JSON.parse(readFileSync(progress, "utf8"))).toEqual({ version: 1, questions: {} });
  } finally {
    await again.stop();
  }
});

test("scores go to the user's data directory by default @explore", async ({ page }, info) => {
  const home = info.outputPath("home");
  const lesson = await startLesson([], { HOME: home, XDG_DATA_HOME: "", APPDATA: home });
  await answerOnUnits(page, "Gamma", 1, lesson.url).finally(lesson.stop);
  expect(readdirSync(home, { recursive: true })).toContainEqual(
    expect.stringMatching(/realbm.progress\.json$/),
  );
});

test("a newer progress file is reported and left alone @explore", async ({ page, progress }) => {
  mkdirSync(dirname(progress), { recursive: true });
  writeFileSync(progress, '{"version": 7}');
  await answerOnUnits(page, "Gamma");
  await settled(page);
  await expect(page.locator("#trouble")).toContainText("is from a newer realbm");
  await expect(page.locator("#trouble")).toBeInViewport();
  await expect(mpotRow(page).locator("b")).toHaveText("13%");
  expect(readFileSync(progress, "utf8")).toBe('{"version": 7}');
});

test("a double click on Check leaves the explanation up", async ({ page }) => {
  await open(page, "/quiz?question=mpot-units&seed=1");
  await page.getByRole("radio", { name: "Gamma" }).check();
  await page.getByRole("button", { name: "Check" }).dblclick({ delay: 150 });
  await settled(page);
  await expect(page.locator(".feedback")).toContainText("Right.");
  await expect(page).toHaveURL(/mpot-units/);
});

test("scores outlast a reload, and a progress file adds to them", async ({ page }) => {
  await answerOnUnits(page, "Gamma");
  await open(page, "/quiz");
  await expect(mpotRow(page).locator("b")).toHaveText("13%");
  const choose = (/** @type {string} */ text) =>
    page
      .locator("[type=file]")
      .setInputFiles({ name: "old.json", mimeType: "application/json", buffer: Buffer.from(text) });
  await choose('{ "version": 1, "questions": { "mpot-name": { "answers": [true], "seed": 7 } } }');
  await expect(mpotRow(page).locator("b")).toHaveText("25%");
});

test("scores are exported as a progress file @chromium", async ({ page }) => {
  await answerOnUnits(page, "Gamma");
  const download = page.waitForEvent("download");
  await press(page.locator("#mastery"), "Export");
  expect(JSON.parse(readFileSync(await (await download).path(), "utf8"))).toEqual({
    version: 1,
    questions: { "mpot-units": { answers: [true], seed: 1 } },
  });
});

test("a browser that stores nothing says so at once, and still keeps count @site", async ({ page }) => {
  await page.addInitScript(() => {
    Storage.prototype.setItem = () => {
      throw new Error("no room");
    };
  });
  await open(page, "/quiz?question=mpot-units&seed=1");
  await expect(page.locator("#trouble")).toContainText("export them before you leave");
  await expect(page.locator("#trouble")).toBeInViewport();
  await page.getByRole("radio", { name: "Gamma" }).check();
  await press(page.locator("#question"), "Check");
  await expect(mpotRow(page).locator("b")).toHaveText("13%");
});
