import { expect, type Page } from '@playwright/test';

import { HOUR, START, Tenant } from './lake';
import { test } from './preview';

async function saveAndTest(page: Page) {
  await page.getByRole('button', { name: 'Save & test' }).click();
  return page.getByTestId('health');
}

async function savedSettings(page: Page) {
  return (await page.request.get(`${process.env.WINNOW_TEST_URL}api/datasources/uid/winnow`)).json();
}

test('configures a lake, its limit and its links', async ({ preview, page }) => {
  const trace = '4bf92f3577b34da6a3ce929d0e0e4736';
  const { lake, tenant } = new Tenant().ingest([
    { ts: START, service: 'api', body: 'started' },
    { ts: START + 1000, service: 'api', body: 'shipped order=A17', trace_id: trace },
  ]).settings;
  await preview.open({}, { tab: 'Settings' });
  await page.getByLabel('Location').fill(` ${lake} `);
  await page.getByRole('textbox', { name: 'Tenant' }).fill('nobody');
  await expect(await saveAndTest(page)).toContainText('nobody');

  await page.getByRole('textbox', { name: 'Tenant' }).fill(tenant);
  await page.getByLabel('Line limit').fill('1');
  await page.getByLabel('Select a data source').fill('Traces');
  await page.getByRole('option', { name: 'Traces' }).click();
  await page.getByRole('button', { name: 'Add derived field' }).click();
  await page.getByLabel('Name', { exact: true }).fill('order');
  await page.getByLabel('Regex, whose').fill('order=(\\w+)');
  await page.getByLabel('URL', { exact: true }).fill('https://shop.example/${__value.raw}');
  await expect(await saveAndTest(page)).toContainText(
    /native lake: 1 file .* from 2025-01-15T10:00:00Z to 2025-01-15T10:00:01Z/
  );

  const links = await page.evaluate(
    async (span) => {
      const { datasource, rxjs } = window.preview;
      const [{ fields }] = await rxjs.lastValueFrom(datasource.frames({ refId: 'A' }, span));
      return fields.flatMap(({ name, values, config }) => config.links?.map((link) => ({ name, values, link })) ?? []);
    },
    { from: START, to: START + HOUR }
  );
  expect(links).toMatchObject([
    { name: 'trace_id', values: [trace], link: { internal: { datasourceUid: 'traces' } } },
    { name: 'order', values: ['A17'], link: { url: 'https://shop.example/${__value.raw}' } },
  ]);
});

test('keeps secrets out of the plain settings', async ({ preview, page }) => {
  const { lake, tenant } = new Tenant().ingest([{ ts: START, service: 'api', body: 'started' }]).settings;
  await preview.open({ tenant }, { tab: 'Settings' });
  await expect(page.getByLabel('Secret key')).toHaveCount(0);
  await page.getByLabel('Location').fill('s3://logs/prod');
  await page.getByLabel('Region').fill('eu-west-1');
  await page.getByLabel('Secret key').fill('hunter2');
  await page.getByRole('radio', { name: 'Auto' }).click();
  await page.getByLabel('Trino URL').fill('https://me:hunter3@trino.example');
  await expect(page.getByText('Put the password in its own field')).toBeVisible();
  await page.getByLabel('Trino URL').fill('');
  await page.getByLabel('Password', { exact: true }).fill('hunter3');

  // Back to the local lake, so that saving reaches no other host.
  await page.getByRole('radio', { name: 'Embedded' }).click();
  await page.getByLabel('Location').fill(lake);
  await expect(await saveAndTest(page)).toContainText('native lake');
  expect(await savedSettings(page)).toEqual({
    jsonData: { lake, tenant, s3Region: 'eu-west-1', engine: 'embedded' },
    secureJsonFields: { s3SecretKey: true, trinoPassword: true },
  });
});
