import { defineConfig } from "@playwright/test";

const chromium = {
  launchOptions: { executablePath: process.env.CHROMIUM, args: ["--disable-gpu", "--disable-quic"] },
};

// The limits are generous, so that a busy machine slows the tests and does not fail them.
export default defineConfig({
  testDir: "tests",
  timeout: 240_000,
  expect: { timeout: 60_000 },
  workers: 2,
  forbidOnly: true,
  reporter: "list",
  use: {
    viewport: { width: 1280, height: 900 },
    reducedMotion: "reduce",
  },
  // The last two need the static site, in the folder that SITE names.
  // Firefox is the system's own, driven by WebDriver BiDi. Playwright 1.66 needs a command that Firefox 157 lacks.
  projects: [
    { name: "explore", use: chromium, grepInvert: /@site/ },
    { name: "site", use: chromium, grepInvert: /@explore/ },
    {
      name: "firefox",
      use: {
        browserName: "firefox",
        channel: "moz-firefox",
        launchOptions: { executablePath: process.env.FIREFOX },
      },
      grepInvert: /@explore|@chromium/,
    },
  ],
});
