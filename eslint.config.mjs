import { defineConfig } from 'eslint/config';
import baseConfig from './.config/eslint.config.mjs';

export default defineConfig([
  { ignores: ['.cache/', '.config/', 'dist/', 'release/', 'test-results/', 'playwright-report/'] },
  ...baseConfig,
  { files: ['**/*.{ts,tsx}'], rules: { '@typescript-eslint/no-explicit-any': 'error' } },
]);
