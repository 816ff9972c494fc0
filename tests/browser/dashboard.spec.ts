// What dashboards ask of the datasource class.

import type { DataFrame } from '@grafana/data';
import { expect, type Page } from '@playwright/test';

import type { VariableSupport } from '../../src/datasource/variables';
import type { VariableQuery } from '../../src/types';

import { bodiesOf, setVariables, SPAN } from './grafana';
import { MINUTE, START, Tenant, times } from './lake';
import { test } from './preview';

const AWKWARD = 'can\'t open "C:\\tmp" | retry';

let tenant: Tenant;
test.beforeAll(() => {
  tenant = new Tenant().ingest([
    { ts: START + 1, service: 'api', body: `error: ${AWKWARD}`, level: 'error', host: 'a1' },
    { ts: START + 2, service: 'web,eu', body: 'deployed <b>v2</b>', host: 'w1' },
    { ts: START + 3, service: 'db', body: "can't open", host: 'd1' },
    ...times(1001, (i) => ({ ts: START - MINUTE, service: 'batch', body: 'tick', job: `j${i}` })),
  ]);
});

test("a variable's value is only ever text to search for", async ({ preview, page }) => {
  await preview.connect(tenant.settings);
  await setVariables(page, { text: AWKWARD, sly: '" or true or "', other: '${text}' });
  for (const expr of ['contains(body, $text)', '"error: ${text}"', 'ends_with(body, ${text})']) {
    expect(await bodiesOf(page, { expr }), expr).toEqual([`error: ${AWKWARD}`]);
  }
  expect(await bodiesOf(page, { expr: '"${sly}" or "${other}"' })).toEqual([]);
  // A repeated panel has a value of its own.
  expect(await bodiesOf(page, { expr: '"${text}"' }, { scopedVars: { text: { value: 'v2' } } })).toEqual([
    'deployed <b>v2</b>',
  ]);
});

test('a multi-value variable selects the same lines in a panel, in Explore and in the tail', async ({
  preview,
  page,
}) => {
  const now = Date.now();
  const live = new Tenant().ingest(
    ['api', 'web,eu', 'web'].map((service) => ({ ts: now, service, body: `from ${service}` }))
  );
  await preview.connect(live.settings);
  const range = { from: now - MINUTE, to: now + MINUTE };
  const query = { refId: 'A', expr: 'service in ($service)', direction: 'forward' as const };
  const wanted = ['from api', 'from web,eu'];
  await setVariables(page, { service: ['api', 'web,eu'] });
  expect(await bodiesOf(page, query, range)).toEqual(wanted);

  const { tailed, explored } = await page.evaluate(async (query) => {
    const { createRequest, datasource, logRows, rxjs, variables } = window.preview;
    const request = { ...createRequest([query], { from: 'now-1m', to: 'now' }), liveStreaming: true };
    const { data } = await rxjs.firstValueFrom(datasource.query(request));
    const [explored] = datasource.interpolateVariablesInQueries([query], {});
    variables.clear();
    return { explored, tailed: logRows(data).map(({ entry }) => entry) };
  }, query);
  expect(tailed).toEqual(wanted);
  expect(await bodiesOf(page, explored, range)).toEqual(wanted);
});

function optionsOf(page: Page, query: Partial<VariableQuery>, span = SPAN) {
  return page.evaluate(
    async ({ query, span }) => {
      const { createRequest, datasource, dateTime, rxjs } = window.preview;
      const { query: run } = datasource.variables as VariableSupport;
      const { data } = await rxjs.lastValueFrom(
        run(createRequest([{ refId: 'V', ...query }], { from: dateTime(span.from), to: dateTime(span.to) }))
      );
      return data[0].fields[0].values;
    },
    { query, span }
  );
}

test('query variables chain, and are never cut in silence', async ({ preview, page }) => {
  await preview.connect(tenant.settings);
  const services = await optionsOf(page, { field: 'service' });
  expect(services).toEqual(['api', 'db', 'web,eu']);
  const hosts = { field: 'attr.host', expr: 'service in ($service)' };
  await setVariables(page, { service: ['web,eu'] });
  expect(await optionsOf(page, hosts)).toEqual(['w1']);
  // "All" stands for every option.
  await setVariables(page, { service: services });
  expect(await optionsOf(page, hosts)).toEqual(['a1', 'd1', 'w1']);

  const earlier = { from: START - MINUTE, to: START };
  await expect(optionsOf(page, { field: 'attr.job' }, earlier)).rejects.toThrow('attr.job has more than 1000 values');
  expect(await optionsOf(page, { field: 'attr.job', limit: 3 }, earlier)).toHaveLength(3);
});

test('ad hoc filters list keys and values, narrow queries and follow them to Explore', async ({ preview, page }) => {
  await preview.connect(tenant.settings);
  const filters = [{ key: 'service', operator: '!=|', value: 'api', values: ['api', 'web,eu'] }];
  const { keys, values, explored } = await page.evaluate(
    async ({ filters, span }) => {
      const { createRequest, datasource, dateTime } = window.preview;
      const timeRange = createRequest([], { from: dateTime(span.from), to: dateTime(span.to) }).range;
      return {
        keys: await datasource.getTagKeys({ filters, timeRange }),
        values: await datasource.getTagValues({ key: 'attr.host', filters, timeRange }),
        explored: datasource.interpolateVariablesInQueries([{ refId: 'A' }], {}, filters)[0],
      };
    },
    { filters, span: SPAN }
  );
  expect(keys).toEqual(expect.arrayContaining([{ text: 'service' }, { text: 'attr.host' }]));
  expect(values).toEqual([{ text: 'd1' }]);
  expect(await bodiesOf(page, {}, { filters })).toEqual(["can't open"]);
  expect(await bodiesOf(page, explored)).toEqual(["can't open"]);
});

test('annotations carry a line as text, not as HTML', async ({ preview, page }) => {
  await preview.connect(tenant.settings);
  const event = await page.evaluate(async (span) => {
    const { createRequest, datasource, dateTime, rxjs } = window.preview;
    const annotation = {
      name: 'Deploys',
      enable: true,
      iconColor: 'red',
      target: { refId: 'Anno', expr: '"deployed"' },
    };
    const request = createRequest([datasource.annotations!.prepareQuery!(annotation)!], {
      from: dateTime(span.from),
      to: dateTime(span.to),
    });
    const [frame]: DataFrame[] = (await rxjs.lastValueFrom(datasource.query(request))).data;
    return Object.fromEntries(frame.fields.map(({ name, values }) => [name, values]));
  }, SPAN);
  expect(event).toMatchObject({
    time: [START + 2],
    text: [expect.stringMatching(/^deployed &lt;b&gt;v2&lt;/)],
    'attr.host': ['w1'],
  });
  expect(event.tags[0]).toContain('info');
  expect(event).not.toHaveProperty('id');
});
