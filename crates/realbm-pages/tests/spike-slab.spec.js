import { ellipse, heightAt, mean, points } from "./drawn.js";
import { expect, open, press, set, shown, test } from "./fixtures.js";

test("a spike widens the ellipse until the precision fails, and the penalty repairs it", async ({ page }) => {
  await open(page, "/spike-slab");
  const figure = page.locator("#spike-slab");
  const chart = figure.locator(".plane");
  await set(figure, { h1: false });
  expect(await ellipse(chart)).toMatchObject({ long: expect.closeTo(1), short: expect.closeTo(1) });
  await set(figure, { h1: true });
  expect(await ellipse(chart)).toMatchObject({
    long: expect.closeTo(1 / 0.6),
    short: expect.closeTo(1),
    angle: expect.closeTo(30),
  });
  await expect(shown(figure, "margin")).toHaveText("0.36");

  await set(figure, { w1_length: 1.3 });
  await expect(chart.locator("ellipse.cond, .band")).toHaveCount(0);
  const [[x, y]] = await points(chart, ".offending");
  expect(y / x).toBeCloseTo(Math.tan(Math.PI / 6));
  await expect(shown(figure, "verdict")).toContainText("no finite normaliser");
  await expect(shown(figure, "margin")).toHaveText("−0.69");
  const bowl = await points(page.locator("#bowl"), ".line.bad");
  expect(heightAt(bowl, 3)).toBeCloseTo(4.5 - Math.log((1 + Math.exp(-1 + 1.69 * 4.5)) / (1 + Math.exp(-1))));

  await set(figure, { penalty: 0.94 });
  await expect(shown(figure, "margin")).toHaveText("0.25");
  await expect(shown(figure, "verdict")).toContainText("Valid");
  expect(await ellipse(chart)).toMatchObject({
    long: expect.closeTo(2),
    short: expect.closeTo(1.94 ** -0.5),
  });
  await expect(chart.locator(".offending")).toHaveCount(0);
});

test("a state that is not chosen can still break the model, as can a margin of exactly zero", async ({
  page,
}) => {
  await open(page, "/spike-slab");
  const figure = page.locator("#spike-slab");
  await press(page.locator("main"), "Two safe spikes");
  await expect(shown(figure, "verdict")).toContainText("With spikes (1, 1)");
  await expect(figure.locator("ellipse.cond")).toHaveCount(1);
  await expect(page.locator("#bowl tbody td")).toHaveText(["1.00", "0.36", "0.36", "−0.19"]);

  for (const w1_angle of [0, 10, 30, 45, 77]) {
    await set(figure, { w1_angle, w1_length: 1, w2_angle: w1_angle + 90 });
    await expect(shown(figure, "verdict")).toContainText("no finite normaliser");
    await expect(figure.locator("ellipse.cond")).toHaveCount(0);
  }
});

test("slab draws follow their mean and precision, and count only while the spike is on", async ({ page }) => {
  await open(page, "/spike-slab?w1_angle=0");
  const figure = page.locator("#slabs");
  const draws = async () => (await points(figure.locator(".slab-1"), ".dots")).map(([slab]) => slab);
  const standard = await draws();
  expect(Math.abs(mean(standard))).toBeLessThan(4 / Math.sqrt(standard.length));

  await set(figure, { slab_mean: 2, slab_precision: 4 });
  expect(await draws()).toEqual(standard.map((slab) => expect.closeTo(2 + slab / 2)));
  expect(await points(figure.locator(".centres"), ".dots")).toEqual(
    standard.map((slab) => [expect.closeTo(0.8 * (2 + slab / 2)), expect.closeTo(0)]),
  );
  await set(figure, { h1: false });
  expect(await points(figure.locator(".centres"), ".dots")).toEqual(
    standard.map(() => [expect.closeTo(0), expect.closeTo(0)]),
  );
  const before = await draws();
  await press(figure, "Draw again");
  expect(await draws()).not.toEqual(before);
});
