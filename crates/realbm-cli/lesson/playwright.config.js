import { defineConfig } from "@playwright/test";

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
    launchOptions: { executablePath: process.env.CHROMIUM, args: ["--disable-gpu", "--disable-quic"] },
  },
});
