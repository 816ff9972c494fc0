// Smoke tests inside a real Grafana, at GRAFANA_URL, that has provisioning/ and the demo lake.

import path from 'node:path';

import type { PluginOptions } from '@grafana/plugin-e2e';
import { defineConfig } from '@playwright/test';

export default defineConfig<PluginOptions>({
  forbidOnly: Boolean(process.env.CI),
  retries: process.env.CI ? 2 : 0,
  timeout: 60_000,
  expect: { timeout: 15_000 },
  use: {
    baseURL: process.env.GRAFANA_URL ?? 'http://localhost:3000',
    provisioningRootDir: path.resolve(__dirname, '..', '..', 'provisioning'),
    trace: 'on-first-retry',
  },
  projects: [
    {
      name: 'auth',
      testDir: path.join(path.dirname(require.resolve('@grafana/plugin-e2e')), 'auth'),
      testMatch: /\.js$/,
    },
    {
      name: 'chromium',
      dependencies: ['auth'],
      use: { storageState: path.resolve('playwright', '.auth', 'admin.json') },
    },
  ],
});
