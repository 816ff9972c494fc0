import { expect, type Locator } from '@playwright/test';

import { MINUTE, shopLines, START, Tenant, times } from './lake';
import { test } from './preview';

let shop: Tenant;
test.beforeAll(() => {
  shop = new Tenant().ingest(shopLines());
});

const rowsOf = (section: Locator) => section.locator('tbody tr');

test('lists exact counts, shares, trends and changes', async ({ preview, page }) => {
  await preview.open(shop.settings);
  await preview.toggle('Patterns');
  const rows = rowsOf(preview.section('Patterns'));
  await expect(rows).toHaveText([
    '60060.0%order <*> placed in <*>ms',
    '22022.0%user <*> logged in',
    '14014.0%retrying token refresh, attempt <*>Rising',
    '404.0%payment <*> declined with code <*>New',
  ]);
  // Two minutes to a bar, and the payments fail for the last half hour.
  await expect(rows.last().locator('rect')).toHaveCount(15);
  await expect(rows.last().locator('rect').first()).toHaveAttribute('x', '15');

  await page.getByRole('radio', { name: /Changed/ }).click();
  await expect(rows.filter({ hasText: 'Gone' })).toHaveText('00.0%heartbeat <*> sentGone');
  await expect(rows.filter({ hasText: 'logged in' })).toHaveCount(0);
});

test('excludes and includes a template with one click', async ({ preview, page }) => {
  await preview.open(shop.settings, { expr: 'service == "checkout"' });
  await preview.toggle('Patterns');
  const rows = rowsOf(preview.section('Patterns'));
  await rows.filter({ hasText: 'placed' }).getByRole('button', { name: 'Exclude' }).click();
  await expect(rows).toHaveText([/^40100.0%payment/]);
  await expect(preview.lines).toHaveCount(40);

  await page.getByRole('button', { name: /^Remove template_id != .*order <\*> placed/ }).click();
  await rows.filter({ hasText: 'placed' }).getByRole('button', { name: 'Include' }).click();
  await expect(rows).toHaveText([/^600100.0%order/]);
});

test("shows a slot's top values, and filters by one", async ({ preview, page }) => {
  await preview.open(shop.settings);
  await preview.toggle('Patterns');
  await rowsOf(preview.section('Patterns'))
    .filter({ hasText: 'declined' })
    .getByRole('button', { name: '<*>' })
    .last()
    .click();
  const values = page.getByTestId('winnow-slot-values').getByRole('button');
  await expect(values).toHaveText(['5130 (75.0%)', '1410 (25.0%)']);
  await values.last().click();
  await expect(preview.lines).toHaveText(times(10, () => /code 14$/));
});

test('a slot gained by widening shows its own values', async ({ preview, page }) => {
  const warm = (zone: string, count: number) =>
    times(count, (i) => ({
      ts: START + MINUTE,
      service: 'cache',
      body: `the cache in zone ${zone} is warm after ${i + 1} rounds`,
    }));
  const zones = ['east', 'west', 'north', 'south', 'inner', 'outer', 'upper', 'lower'];
  const tenant = new Tenant().ingest(warm('east', 20)).ingest(zones.slice(1).flatMap((zone) => warm(zone, 3)));
  await preview.open(tenant.settings);
  await preview.toggle('Patterns');
  await rowsOf(preview.section('Patterns'))
    .filter({ hasText: 'zone <*>' })
    .getByRole('button', { name: '<*>' })
    .first()
    .click();
  const slot = page.getByTestId('winnow-slot-values');
  await expect(slot).toContainText('param(1)');
  await expect(slot.getByRole('button').first()).toContainText('east20');
});
