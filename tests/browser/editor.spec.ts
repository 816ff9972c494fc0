import { expect } from '@playwright/test';

import { EXAMPLES } from '../../src/editor/examples';

import { HOUR, shopLines, START, Tenant } from './lake';
import { test } from './preview';

let shop: Tenant;
test.beforeAll(() => {
  shop = new Tenant().ingest(shopLines());
});

test('completes fields, values, message text and stages', async ({ preview, page }) => {
  await preview.open(shop.settings);
  await preview.clear();
  await preview.complete('attr.re', 'attr.region');
  await preview.complete(' == ', 'eu');
  await preview.complete(' and "decl', 'declined with code');
  await page.keyboard.press('End');
  await preview.complete(' | count_d', 'count_distinct');
  await preview.complete('serv', 'service');
  await preview.expectText('attr.region == "eu" and "declined with code" | count_distinct(service)');

  // Monaco replaces a line's spans whenever it draws, so they are found and read in one step.
  const colours = () =>
    preview.code.evaluate(
      (lines) => new Set([...lines.querySelectorAll('span span')].map((span) => getComputedStyle(span).color)).size
    );
  await expect.poll(colours).toBeGreaterThanOrEqual(4);
});

test("underlines the parser's error while typing, and shows a failed run", async ({ preview, page }) => {
  await preview.open(shop.settings);
  await preview.clear();
  await page.keyboard.insertText('"🙂" and servce == "auth"');
  const message = page.getByTestId('winnow-editor').getByRole('alert');
  await expect(message).toContainText(/1:9: .*service/);
  await expect(page.locator('.squiggly-error')).toBeAttached();

  await page.keyboard.press('Shift+Enter');
  await expect(page.getByTestId('query-error')).toContainText(/1:9: .*service/);

  await preview.run('service == "auth"');
  await expect(page.locator('.squiggly-error')).toHaveCount(0);
  await expect(message).toHaveCount(0);
});

test('warns of a variable that a string will not expand', async ({ preview, page }) => {
  await preview.open(shop.settings);
  await page.evaluate(() => window.preview.variables.set('who', 'auth'));
  await preview.run('service == "$who"');
  await expect(page.getByText('Inside a string, $who is plain text')).toBeVisible();
  await preview.run('service == "${who}" and "user 439"');
  await expect(preview.lines).toHaveText(['user 439 logged in']);
});

test('shows lines with their search words, volume, stats and explanation', async ({ preview, page }) => {
  await preview.open(shop.settings);
  await preview.run('"declined"');
  await expect(preview.lines).toHaveCount(40);
  await expect(preview.lines.first()).toHaveText('payment 5039 declined with code 51');
  await expect(preview.lines.first().locator('mark')).toHaveText('declined');
  await expect(preview.section('Logs volume')).toContainText('error');
  await expect(page.getByTestId('winnow-run')).toHaveText(
    /^\d+ of \d+ row groups pruned · .+B read · .+s · newest line in the lake: 2025-01-15 10:59:54/
  );

  await preview.toggle('Explain');
  await expect(preview.section('Explain')).toContainText('1 templates matched');
  await expect(preview.section('Explain')).toContainText('declined');

  await page.getByRole('button', { name: 'Options' }).click();
  await page.getByRole('radio', { name: 'Oldest first' }).click();
  await page.getByLabel('Line limit').fill('2');
  await page.keyboard.press('Enter');
  await expect(preview.lines).toHaveText(['payment 5000 declined with code 14', 'payment 5001 declined with code 51']);
});

test('draws series and tabulates numbers', async ({ preview }) => {
  await preview.open(shop.settings, { expr: '| count by service, bucket($__interval)' });
  await expect(preview.section('Graph').locator('canvas')).toBeVisible();
  await expect(preview.section('Graph').getByRole('button')).toHaveText([/auth/, /checkout/]);

  await preview.run('| count by service');
  await expect(preview.section('Table').getByRole('cell')).toHaveText([/auth/, '360', /checkout/, '640']);
});

test('a clicked filter is a chip, which can be written into the text', async ({ preview, page }) => {
  await preview.open(shop.settings, { expr: '"order 219"' });
  await expect(preview.lines).toHaveCount(10);
  await preview.lines.filter({ hasText: 'order 2199' }).click();
  await page.getByRole('button', { name: 'Filter out attr.region' }).click();
  await expect(page.getByText('attr.region != "eu"')).toBeVisible();
  await expect(preview.lines).toHaveText([/2197/, /2194/, /2191/]);

  await page.getByRole('button', { name: 'Write into query' }).click();
  await preview.expectText('"order 219" and attr.region is distinct from "eu"');
  await expect(page.getByText('attr.region != "eu"')).toHaveCount(0);
  await expect(preview.lines).toHaveCount(3);
});

test('context starts with the same service, and can be widened', async ({ preview, page }) => {
  await preview.open(shop.settings, { expr: 'body == "user 300 logged in"' });
  await preview.lines.click();
  await page.getByRole('button', { name: 'Show context' }).click();
  const context = page.getByTestId('context-line');
  await expect(context).toHaveCount(11);
  await expect(context.filter({ hasText: 'order' })).toHaveCount(0);
  await page.getByRole('button', { name: 'service: auth' }).click();
  await expect(context.filter({ hasText: 'order' })).not.toHaveCount(0);
});

test('every example of the cheat sheet runs', async ({ preview, page }) => {
  await preview.open(shop.settings);
  await preview.toggle('Cheat sheet');
  await page.getByRole('button', { name: '| patterns' }).click();
  await preview.expectText('| patterns');
  await expect(preview.section('Table')).toContainText('logged in');

  const exprs = Object.values(EXAMPLES).flatMap((examples) => examples.map(({ expr }) => expr));
  const failures = await page.evaluate(
    async ({ exprs, span }) => {
      const { datasource, rxjs } = window.preview;
      const failure = (expr: string) =>
        rxjs.lastValueFrom(datasource.frames({ refId: 'A', expr }, span)).then(
          () => [],
          (error) => [`${expr}: ${error}`]
        );
      return (await Promise.all(exprs.map(failure))).flat();
    },
    { exprs, span: { from: START, to: START + HOUR } }
  );
  expect(failures).toEqual([]);
});

test('the variable editor lists the values on matching lines', async ({ preview, page }) => {
  await preview.open(shop.settings, { tab: 'Variable' });
  await preview.choose(page.getByRole('combobox', { name: 'Field' }), 'service');
  await expect(page.getByTestId('options').getByRole('listitem')).toHaveText(['checkout', 'auth']);
  await preview.run('severity == warn');
  await expect(page.getByTestId('options').getByRole('listitem')).toHaveText(['auth']);
});
