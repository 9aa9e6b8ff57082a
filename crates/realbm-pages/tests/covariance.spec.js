import { ellipse, heightAt, normal, points } from "./drawn.js";
import { expect, open, press, set, settled, shown, test } from "./fixtures.js";

test("covariance units squeeze the ellipse along their filters, and mean units move it", async ({ page }) => {
  await open(page, "/covariance");
  const figure = page.locator("#covariance");
  const chart = figure.locator(".plane");
  await set(figure, { g1: false });
  expect(await ellipse(chart)).toMatchObject({ long: expect.closeTo(1), short: expect.closeTo(1) });

  await chart.scrollIntoViewIfNeeded();
  await set(figure, { g1: true });
  await figure.locator("[data-arrow=r1]").hover();
  const area = await chart.locator(".area").boundingBox();
  if (!area) throw new Error("the plane is not drawn");
  await page.mouse.down();
  await page.mouse.move(area.x + area.width / 2, area.y + area.height / 4, { steps: 3 });
  await page.mouse.up();
  await settled(page);
  await expect(figure.locator("[name=r1_angle] .value")).toHaveText("90°");
  expect(await ellipse(chart)).toMatchObject({ long: expect.closeTo(1), short: expect.closeTo(5 ** -0.5) });

  await set(figure, {
    r1_length: 2,
    g2: true,
    r2_angle: 0,
    r2_length: 1,
    h1: true,
    w1_angle: 45,
    w1_length: 2,
  });
  expect(await ellipse(chart)).toMatchObject({
    long: expect.closeTo(2 ** -0.5),
    x: expect.closeTo(Math.SQRT2 / 2),
    y: expect.closeTo(Math.SQRT2 / 5),
  });
  await expect(shown(figure, "centre")).toHaveText("(0.71, 0.28)");

  await press(figure, "mPoT");
  await set(figure, { r1_angle: 30, g1_value: 2, r2_length: 0 });
  expect(await ellipse(chart)).toMatchObject({ short: expect.closeTo(1 / 3), angle: expect.closeTo(120) });
});

test("the shades hold the probability that the caption says", async ({ page }) => {
  await open(page, "/covariance?r1_length=0&r2_length=0&w1_length=0&w2_length=0");
  for (const [index, share] of [0.99, 0.95, 0.8, 0.6, 0.4, 0.2].entries()) {
    const outline = await points(page.locator("#covariance .plane"), `.band:nth-child(${index + 1})`);
    expect(outline.length).toBeGreaterThan(20);
    for (const [x, y] of outline)
      expect(Math.abs(Math.hypot(x, y) - Math.sqrt(-2 * Math.log(1 - share)))).toBeLessThan(0.03);
  }
});

test("the mPoT's tails are heavier, and are those of its formula", async ({ page }) => {
  await open(page, "/covariance");
  const figure = page.locator("#tails");
  const chart = figure.locator(".chart");
  const mcrbm = await points(chart, ".line.thick", "y");
  await press(figure, "mPoT");
  const mpot = await points(chart, ".line.thick", "y");
  expect(heightAt(mpot, 4)).toBeGreaterThan(2 * heightAt(mcrbm, 4));
  expect(heightAt(await points(chart, ".dotted", "y"), 4) / normal(4, 0, 1)).toBeCloseTo(1);

  await set(figure, { shape: 2, r1_length: 4 });
  const nodes = Array.from({ length: 1601 }, (_, index) => index / 100 - 8);
  const moment = (/** @type {number} */ power) =>
    nodes.reduce((sum, x) => sum + x ** power * normal(x, 0, 1) * (1 + 8 * x * x) ** -2, 0);
  await expect(shown(figure, "mpot-kurtosis")).toHaveText(
    ((moment(4) * moment(0)) / moment(2) ** 2).toFixed(2),
  );
  await expect(shown(figure, "gaussian-beyond")).toHaveText("0.27%");
});

test("HMC accepts and rejects, and Gibbs always moves", async ({ page }) => {
  await open(page, "/covariance");
  const figure = page.locator("#chains");
  const [hmc, gibbs] = [figure.locator("#hmc"), figure.locator("#gibbs")];
  await press(figure, "Step");
  await press(figure, "Step");
  expect(await points(gibbs, ".accepted")).toHaveLength(2);
  expect((await points(hmc, ".move")).length).toBeGreaterThan(5);

  await open(page, "/covariance?steps=197");
  await press(figure, "Play");
  await expect(shown(figure, "steps")).toHaveText("200 of 200");
  await expect(figure.getByRole("button", { name: "Play" })).toBeVisible();
  await expect(shown(gibbs, "tally")).toHaveText("So far 200 accepted, 0 rejected.");
  const [accepted, rejected] = [await points(hmc, ".accepted"), await points(hmc, ".rejected")];
  expect(rejected.length).toBeGreaterThan(0);
  expect(accepted.length).toBeGreaterThan(100);
  await expect(shown(hmc, "tally")).toHaveText(
    `So far ${accepted.length} accepted, ${200 - accepted.length} rejected.`,
  );
  expect(await points(hmc, ".current")).toEqual(accepted.slice(-1));
});

test("the captions follow the numbers", async ({ page }) => {
  await open(page, "/covariance?r1_length=0&r2_length=0&w1_length=0&w2_length=0");
  const [shades, comparison] = [
    shown(page.locator("#covariance"), "shades"),
    shown(page.locator("#tails"), "comparison"),
  ];
  await expect(shades).toHaveText(/hold 20%, 40%, 60%, 80%, 95% and 99% of the probability.$/);
  await expect(comparison).toContainText("as high as");
  // Nearly all of it is a unit Gaussian about (6, 0), of which 2.6% is left of the last cell's edge.
  await open(page, "/covariance?r1_length=0&r2_length=0&w1_length=3&w2_length=3&w1_angle=0&w2_angle=0");
  await expect(shades).toContainText("hold 3% of the probability. About 97% lies outside");
  await open(page, "/covariance?cov_bias=3&shape=0.5");
  await expect(comparison).toContainText("lower than");
});
