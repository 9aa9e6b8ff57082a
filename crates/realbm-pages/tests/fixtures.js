// A real `realbm explore` or the static site for each test, and a page on which any console error or outside request is a failure.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { test as base, expect } from "@playwright/test";

export { expect };

export const BINARY =
  process.env.REALBM ?? fileURLToPath(new URL("../../../target/release/realbm", import.meta.url));

/** @param {string[]} flags @param {NodeJS.ProcessEnv} [env] */
export async function startLesson(flags, env = {}) {
  const child = spawn(BINARY, ["explore", "--quiet", "--threads", "1", "--port", "0", ...flags], {
    stdio: ["ignore", "pipe", "inherit"],
    env: { ...process.env, ...env },
  });
  const ended = once(child, "exit");
  const [url] = await Promise.race([once(createInterface(child.stdout), "line"), ended]);
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
  const stop = async () => {
    child.kill();
    await ended;
  };
  return { url: String(url), stop };
}

/** The plainest of servers, under a sub-path. It does not even know the type of WebAssembly. */
async function startSite() {
  const prefix = "/class/week-3";
  /** @type {Record<string, string>} */
  const types = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
  };
  const server = createServer(async (request, response) => {
    const { pathname, search } = new URL(request.url ?? "", "http://127.0.0.1");
    if (!extname(pathname) && !pathname.endsWith("/"))
      return response.writeHead(301, { location: `${pathname}/${search}` }).end();
    const path = pathname.slice(prefix.length).replace(/\/$/, "/index.html");
    const bytes =
      pathname.startsWith(prefix) && (await readFile(join(process.env.SITE ?? "", path)).catch(() => false));
    if (!(bytes instanceof Buffer)) return response.writeHead(404).end();
    response
      .writeHead(200, { "content-type": types[extname(path)] ?? "application/octet-stream" })
      .end(bytes);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  const stop = async () => {
    server.closeAllConnections();
    server.close();
  };
  return { url: `http://127.0.0.1:${port}${prefix}`, stop };
}

const isServed = () => base.info().project.name === "explore";

/** @typedef {{lesson: Awaited<ReturnType<typeof startLesson>>, progress: string, errors: string[]}} Fixtures */

export const test = base.extend(
  /** @type {import("@playwright/test").Fixtures<Fixtures, object, import("@playwright/test").PlaywrightTestArgs & import("@playwright/test").PlaywrightTestOptions>} */ ({
    // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern.
    progress: ({}, use, info) => use(info.outputPath("progress.json")),
    async lesson({ progress }, use) {
      const lesson = await (isServed() ? startLesson(["--progress", progress]) : startSite());
      await use(lesson);
      await lesson.stop();
    },
    baseURL: ({ lesson }, use) => use(`${lesson.url}/`),
    // A test that provokes a refusal takes it out of this list.
    // biome-ignore lint/correctness/noEmptyPattern: as above.
    errors: ({}, use) => use([]),
    async page({ page, errors }, use) {
      page.on("pageerror", (error) => errors.push(String(error)));
      page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
      page.on("request", (request) => {
        if (new URL(request.url().replace(/^blob:/, "")).hostname !== "127.0.0.1")
          errors.push(`fetched ${request.url()}`);
      });
      await use(page);
      expect(errors).toEqual([]);
    },
  }),
);

/** Wait until every figure shows its latest settings. @param {import("@playwright/test").Page} page */
export async function settled(page) {
  await page.waitForFunction(() => !document.querySelector("[data-busy]"));
}

/** @param {import("@playwright/test").Page} page @param {string} address */
export async function open(page, address) {
  await page.goto(address.replace(/^\//, "./"));
  await settled(page);
}

/** Move sliders and set switches. @param {import("@playwright/test").Locator} figure @param {Record<string, number | boolean>} values */
export async function set(figure, values) {
  for (const [name, value] of Object.entries(values)) {
    const input = figure.locator(`[name=${name}] input`);
    await (typeof value === "boolean" ? input.setChecked(value) : input.fill(String(value)));
  }
  await settled(figure.page());
}

/** @param {import("@playwright/test").Locator} figure @param {string} name */
export async function press(figure, name) {
  await figure
    .getByRole("button", { name, exact: true })
    .or(figure.getByRole("radio", { name, exact: true }))
    .click();
  await settled(figure.page());
}

/** @param {import("@playwright/test").Locator} figure @param {string} name */
export const shown = (figure, name) => figure.locator(`[data-show="${name}"]`);

/** Check that the server refused one request with this status, as the test meant it to. @param {string[]} errors @param {number} status */
export async function expectRefusal(errors, status) {
  if (!isServed()) return;
  await expect.poll(() => errors).toEqual([expect.stringContaining(`status of ${status}`)]);
  errors.length = 0;
}
