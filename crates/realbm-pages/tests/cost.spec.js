import { readRows } from "../page/cost/series.js";
import { points } from "./drawn.js";
import { expect, open, press, settled, shown, test } from "./fixtures.js";

test("the slider gives D³, D and their ratio, up to image sizes", async ({ page }) => {
  await open(page, "/cost?dim=100");
  const figure = page.locator("#cost");
  await expect(figure.locator(".figures dd:not(.note)")).toHaveText(["1,000,000", "100", "10,000"]);
  await expect(figure).toContainText("order-of-magnitude estimate");
  const gap = await points(figure, ".gap", "xy");
  expect(gap.flat().map(Math.log10)).toEqual([2, 6, 2, 2].map((power) => expect.closeTo(power)));

  await figure.getByRole("slider").press("End");
  await settled(page);
  await expect(figure.locator(".figures dd:not(.note)")).toHaveText([
    "2.7 × 10¹⁹",
    "3,000,000",
    "9.0 × 10¹²",
  ]);
  await expect(shown(figure, "example")).toContainText("photograph");
});

test("the button lays measured curves over the estimate, can stop them, and the address keeps them", async ({
  page,
}) => {
  await open(page, "/cost");
  const [figure, panel] = [page.locator("#cost"), page.locator("#measure")];
  await panel.getByRole("button").click();
  await expect(page.locator("#results tbody tr").nth(1)).toBeVisible();
  await press(panel, "Stop");
  await expect(shown(panel, "status")).toHaveText("Stopped.");

  await expect(page).toHaveURL(/#measured=.*\*8_/);
  await page.reload();
  await settled(page);
  await expect(shown(panel, "status")).toContainText("came with the address");
  const rows = readRows(page.url()).slice(0, 4);
  expect(rows.map((row) => row.sampler).sort()).toEqual(["cg", "diagonal", "gibbs", "hmc"]);
  for (const { sampler, dim, seconds_per_sweep } of rows) {
    const [[x, y], next] = await points(figure, `.measured.${sampler}`, "xy");
    expect([x / dim, y / (seconds_per_sweep * 1e10)]).toEqual([expect.closeTo(1), expect.closeTo(1)]);
    expect(next[0]).toBeGreaterThan(x);
  }
});
