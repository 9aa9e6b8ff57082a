import { heightAt, normal, points } from "./drawn.js";
import { expect, open, set, settled, shown, test } from "./fixtures.js";

test("the curves and the states' probabilities are the book's, with and without the self term", async ({
  page,
}) => {
  await open(page, "/grbm");
  const figure = page.locator("#grbm");
  const chart = figure.locator(".densities");
  const [w1, w2, b1, b2, precision] = [1.5, -1, -1.2, 0.4, 1.5];
  await set(figure, { w1, w2, b1, b2, precision, h1: true, h2: true });

  for (const self_term of [false, true]) {
    await set(figure, { self_term });
    const states = [0, 1, 2, 3].map((index) => {
      const [h1, h2] = [index & 1, index >> 1];
      const mean = w1 * h1 + w2 * h2;
      const own = self_term ? h1 * w1 ** 2 + h2 * w2 ** 2 : 0;
      return { mean, weight: Math.exp(b1 * h1 + b2 * h2 + 0.5 * precision * (mean ** 2 - own)) };
    });
    const total = states.reduce((sum, { weight }) => sum + weight, 0);
    await expect(figure.locator(".states b")).toHaveText(
      states.map(({ weight }) => `${((100 * weight) / total).toFixed(1)}%`),
    );

    const [marginal, conditional] = [
      await points(chart, ".line.marg"),
      await points(chart, ".line.cond.dashed"),
    ];
    const unit = await points(figure.locator(".activations"), ".unit-1");
    for (const x of [-2, -1, 0, 0.5, 1.5, 3]) {
      const mixture = states.reduce(
        (sum, { mean, weight }) => sum + (weight / total) * normal(x, mean, precision),
        0,
      );
      expect(heightAt(marginal, x)).toBeCloseTo(mixture, 3);
      expect(heightAt(conditional, x)).toBeCloseTo(normal(x, w1 + w2, precision), 3);
      const logit = b1 + precision * w1 * (x - (self_term ? w1 / 2 : 0));
      expect(heightAt(unit, x)).toBeCloseTo(1 / (1 + Math.exp(-logit)), 3);
    }
  }
  await expect(shown(figure, "mean")).toHaveText("0.50");
  await expect(chart.locator(".line.cond")).not.toHaveCSS("stroke-dasharray", "none");
  await expect(chart.locator(".line.marg")).toHaveCSS("stroke", "rgb(109, 63, 201)");
});

test("the keyboard moves the controls, and the address brings the view back", async ({ page }) => {
  await open(page, "/grbm");
  const figure = page.locator("#grbm");
  await figure.getByRole("switch").first().focus();
  for (const key of ["Tab", "ArrowLeft", "ArrowLeft", "Tab", "Tab", "Space"]) await page.keyboard.press(key);
  await settled(page);
  await expect(shown(figure, "mean")).toHaveText("−0.10");
  await expect(page).toHaveURL(/\/grbm\/?\?w1=1\.9&h2=true$/);

  const curve = await points(figure.locator(".densities"), ".line.marg");
  await open(page, page.url());
  expect(await points(figure.locator(".densities"), ".line.marg")).toEqual(curve);
});

test("a bad value in the address is named, and the rest is used", async ({ page }) => {
  await open(page, "/grbm?w1=-1&precision=0&b2=abc&colour=red");
  await expect(page.locator("#address-problem")).toHaveText(
    /precision must be a number from 0.25 to 4; b2 must be .*; there is no setting “colour”/,
  );
  await expect(shown(page.locator("#grbm"), "mean")).toHaveText("−1.00");
});

test("a row of the table chooses its state, by pointer or by key", async ({ page }) => {
  await open(page, "/grbm");
  const figure = page.locator("#grbm");
  await figure.locator(".states li .track").nth(2).click();
  await expect(shown(figure, "mean")).toHaveText("−2.00");
  const both = figure.getByRole("button", { name: "State (1, 1)" });
  await both.press("Enter");
  await expect(shown(figure, "mean")).toHaveText("0.00");
  await expect(both).toBeFocused();
});
