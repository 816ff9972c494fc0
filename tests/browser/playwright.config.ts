import { existsSync } from 'node:fs';
import path from 'node:path';

import { defineConfig } from '@playwright/test';

// Without one on the PATH, Playwright uses its own: npx playwright install chromium.
const chromium = (process.env.PATH ?? '')
  .split(path.delimiter)
  .map((dir) => path.join(dir, 'chromium'))
  .find(existsSync);

export default defineConfig({
  globalSetup: './setup.ts',
  // The preview server holds one datasource.
  workers: 1,
  forbidOnly: Boolean(process.env.CI),
  timeout: 180_000,
  expect: { timeout: 40_000 },
  reporter: 'list',
  use: {
    actionTimeout: 40_000,
    viewport: { width: 1280, height: 900 },
    locale: 'en-US',
    timezoneId: 'UTC',
    screenshot: 'only-on-failure',
    launchOptions: { executablePath: chromium, args: ['--disable-gpu'] },
  },
});
