import { expect } from '@playwright/test';

import { shopLines, Tenant } from './lake';
import { test } from './preview';

let shop: Tenant;
test.beforeAll(() => {
  shop = new Tenant().ingest(shopLines());
});

test('builds filters and an aggregate from menus', async ({ preview, page }) => {
  await preview.open(shop.settings);
  await page.getByRole('radio', { name: 'Builder' }).click();
  await page.getByRole('button', { name: 'Field filter' }).click();
  await preview.choose(page.getByTestId('winnow-field'), 'service');
  await preview.choose(page.getByTestId('winnow-value'), 'checkout', 'che');
  await page.getByRole('button', { name: 'Line contains' }).click();
  await preview.choose(page.getByTestId('winnow-operator').last(), 'does not contain');
  await preview.choose(page.getByTestId('winnow-value').last(), 'declined with code', 'decl');
  await page.getByRole('button', { name: 'Aggregate' }).click();
  await preview.choose(preview.section('Stages').getByPlaceholder('Nothing'), 'attr.region', 'reg');
  await page.keyboard.press('Escape');
  await expect(preview.section('Query')).toContainText('| count by attr.region, bucket($__interval)');

  await preview.section('Stages').getByRole('button', { name: 'Clear value' }).click();
  await page.getByRole('button', { name: 'Run query' }).click();
  await expect(preview.section('Table').getByRole('cell')).toHaveText([/eu/, '400', /us/, '200']);
  await page.getByRole('radio', { name: 'Code' }).click();
  await preview.expectText('service == "checkout" and not "declined with code" | count by attr.region');
});

test('keeps what it cannot show as menus', async ({ preview, page }) => {
  const expr = (service: string) =>
    `# slow orders\nservice == "${service}" and (length(body) > 5 or attr.region is null) and pattern("<_> in <ms>ms")` +
    ' | quantile(ms, 0.5) as median, count by lower(attr.region) as region | where count > 1 | sort median desc';
  await preview.open(shop.settings, { expr: expr('auth') });
  await page.getByRole('radio', { name: 'Builder' }).click();
  await expect(page.getByRole('textbox', { name: 'Condition' }).first()).toHaveValue(
    '(length(body) > 5 or attr.region is null)'
  );
  await preview.choose(page.getByTestId('winnow-value'), 'checkout');
  await expect(preview.section('Query')).toContainText(expr('checkout'));

  await page.getByRole('textbox', { name: 'Quantile' }).fill('0.9');
  await page.keyboard.press('Enter');
  await expect(preview.section('Query')).toContainText(expr('checkout').replace('0.5', '0.9'));
});

test('keeps what is being typed into a menu when the check of the query comes back', async ({ preview, page }) => {
  await preview.open(shop.settings, { expr: 'service == "auth" and length(servce) > 1' });
  const menu = page.getByTestId('winnow-value');
  let release = () => {};
  const typed = new Promise<void>((resolve) => (release = resolve));
  await page.route('**/resources/check', (route) => typed.then(() => route.continue()));
  await page.getByRole('radio', { name: 'Builder' }).click();
  await menu.click();
  await menu.fill('che');
  release();
  await expect(preview.section('Query').getByRole('alert')).toContainText('servce');
  await expect(page.getByRole('option', { name: 'checkout' })).toBeVisible();
  await expect(menu).toHaveValue('che');
});

test('leaves a broken query alone', async ({ preview, page }) => {
  await preview.open(shop.settings, { expr: 'service = "auth"' });
  await page.getByRole('radio', { name: 'Builder' }).click();
  await expect(page.getByText('Fix the query in Code mode')).toBeVisible();
  await page.getByRole('radio', { name: 'Code' }).click();
  await preview.expectText('service = "auth"');
});
