import type { DataQueryRequest } from '@grafana/data';
import type { Page } from '@playwright/test';

import type { Query } from '../../src/types';

import { HOUR, START } from './lake';

export const SPAN = { from: START, to: START + HOUR };

type Extras = Partial<Pick<DataQueryRequest, 'filters' | 'scopedVars' | 'panelId'>> & Partial<typeof SPAN>;

/** Runs a query through the datasource class, as a panel does, and returns its lines. */
export function linesOf(page: Page, query: Partial<Query>, extras: Extras = {}) {
  return page.evaluate(
    async ({ query, extras: { from, to, ...rest } }) => {
      const { createRequest, datasource, dateTime, logRows, rxjs } = window.preview;
      const request = createRequest([{ refId: 'A', ...query }], { from: dateTime(from), to: dateTime(to) });
      const { data, errors } = await rxjs.lastValueFrom(datasource.query({ ...request, ...rest }));
      if (errors) {
        throw new Error(errors[0].message);
      }
      return logRows(data).map(({ entry, timeEpochMs }) => ({ body: entry, ms: timeEpochMs }));
    },
    { query, extras: { ...SPAN, ...extras } }
  );
}

export async function bodiesOf(page: Page, query: Partial<Query>, extras?: Extras): Promise<string[]> {
  return (await linesOf(page, query, extras)).map(({ body }) => body);
}

export async function setVariables(page: Page, values: Record<string, string | string[]>) {
  await page.evaluate(
    (entries) => entries.forEach(([name, value]) => window.preview.variables.set(name, value)),
    Object.entries(values)
  );
}
