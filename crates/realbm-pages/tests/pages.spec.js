// What must hold on every page.

import axe from "axe-core";
import { expect, open, press, set, settled, test } from "./fixtures.js";

const PAGES = [
  "/",
  "/grbm",
  "/covariance",
  "/spike-slab",
  "/cost",
  "/playground",
  "/quiz?question=task-repair",
];

/** @type {["light" | "dark", number, string][]} */
const VIEWS = [
  ["light", 1280, "rgb(252, 251, 249)"],
  ["dark", 360, "rgb(21, 21, 26)"],
];

for (const [colorScheme, width, paper] of VIEWS) {
  test(`every page is whole and accessible in ${colorScheme} at ${width} pixels`, async ({
    page,
    browserName,
  }) => {
    await page.emulateMedia({ colorScheme });
    // Firefox does not emulate the system's theme.
    if (browserName === "firefox")
      await page.addInitScript((theme) => {
        // A blank page has no storage.
        if (location.protocol === "http:") localStorage.setItem("theme", theme);
      }, colorScheme);
    await page.setViewportSize({ width, height: 800 });
    for (const address of PAGES) {
      await open(page, address);
      await expect(page.locator("body")).toHaveCSS("background-color", paper);
      await expect(page.locator("footer")).toContainText("section 20.5, pages 676–683");
      await expect(page.locator("merror, .problem:not(:empty), .chart:visible:not(:has(path))")).toHaveCount(
        0,
      );
      expect(await page.locator("main").innerText()).not.toMatch(/[$\\]|NaN|undefined/);
      const overflow = () => document.documentElement.scrollWidth - document.documentElement.clientWidth;
      expect(await page.evaluate(overflow), address).toBe(0);
      await page.evaluate(axe.source);
      /** @type {axe.AxeResults} */
      const { violations } = await page.evaluate(
        "axe.run({ runOnly: ['wcag2a', 'wcag2aa', 'wcag21aa'], resultTypes: ['violations'] })",
      );
      expect(violations.map(({ id, nodes }) => `${address} ${id}: ${nodes[0].html}`)).toEqual([]);
    }
  });
}

test("the lesson takes both ends of every slider, and every suggestion in the text", async ({ page }) => {
  for (const address of ["/grbm", "/covariance", "/covariance?model=mpot", "/spike-slab"]) {
    await open(page, address);
    for (const end of /** @type {const} */ (["min", "max"])) {
      await page.locator("[type=range]").evaluateAll((/** @type {HTMLInputElement[]} */ sliders, end) => {
        for (const slider of sliders) {
          slider.value = slider[end];
          slider.dispatchEvent(new Event("input"));
        }
      }, end);
      await settled(page);
      await expect(page.locator(".problem:not(:empty)")).toHaveCount(0);
    }
    for (const suggestion of address.includes("?") ? [] : await page.locator("[data-try]").all()) {
      await suggestion.dispatchEvent("click");
      await settled(page);
      await expect(page.locator(".problem:not(:empty)")).toHaveCount(0);
    }
  }
});

test("the chosen theme lasts from page to page, and the link holds the latest settings @chromium", async ({
  page,
  context,
}) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await open(page, "/grbm");
  await page.getByRole("button", { name: "Dark" }).click();
  await page.getByRole("link", { name: /Next: mcRBM/ }).click();
  await page.waitForURL(/covariance/);
  await settled(page);
  await page.getByRole("button", { name: "Both filters on" }).click();
  await expect(page.locator("body")).toHaveCSS("background-color", VIEWS[1][2]);
  await page.getByRole("button", { name: "Copy link" }).click();
  await expect
    .poll(() => page.evaluate(() => navigator.clipboard.readText()))
    .toMatch(/\/covariance\/?\?g2=true$/);
});

test("a page says so when the lesson has ended, and hides its old figures @explore", async ({
  page,
  lesson,
  errors,
}) => {
  await open(page, "/grbm");
  await lesson.stop();
  await page.getByRole("switch").first().click();
  await expect(page.locator("#grbm .problem")).toHaveText("No answer: is realbm explore still running?");
  await expect(page.locator("#grbm :is(.chart, .states, [data-show]):visible")).toHaveCount(0);
  errors.length = 0;
});

test("an example leaves the other settings alone, and can be undone", async ({ page }) => {
  await open(page, "/grbm");
  const [main, value] = [
    page.locator("main"),
    (/** @type {string} */ name) => page.locator(`[name=${name}] .value`),
  ];
  await set(main, { w1: 1, precision: 3 });
  await press(main, "Set a weight to 2.4");
  await expect(value("w1")).toHaveText("2.40");
  await expect(value("precision")).toHaveText("3.00");
  await press(main, "Start again");
  await press(main, "Undo");
  await press(main, "Undo");
  await expect(value("w1")).toHaveText("1.00");
  await expect(value("precision")).toHaveText("3.00");
  await expect(page.getByRole("button", { name: "Undo" })).toHaveCount(0);
});

test("every control of every page is reached by the keyboard", async ({ page }) => {
  for (const address of PAGES) {
    await open(page, address);
    const controls = page.locator(":is(a[href], button, input:not([type=radio]), select, textarea):visible");
    await page.evaluate(() =>
      addEventListener(
        "focusin",
        ({ target }) => target instanceof Element && target.setAttribute("data-reached", ""),
      ),
    );
    const unreached = controls.and(page.locator(":not([data-reached])"));
    // A Tab past the last control would take the focus out of the page.
    for (let left = (await controls.count()) + 8; left > 0 && (await unreached.count()) > 0; left--)
      await page.keyboard.press("Tab");
    await expect(unreached, address).toHaveCount(0);
  }
});
