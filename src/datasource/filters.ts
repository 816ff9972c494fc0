import type { AdHocVariableFilter, QueryFixType } from '@grafana/data';

import type { Filter, Query } from '../types';

const OPPOSITES: Record<string, string> = { '=': '!=', '!=': '=', contains: '!contains', '!contains': 'contains' };

export const MODIFICATIONS: Record<QueryFixType, (key: string, value: string) => Filter> = {
  ADD_FILTER: (key, value) => ({ key, operator: '=', value }),
  ADD_FILTER_OUT: (key, value) => ({ key, operator: '!=', value }),
  ADD_STRING_FILTER: (_, value) => ({ key: 'body', operator: 'contains', value }),
  ADD_STRING_FILTER_OUT: (_, value) => ({ key: 'body', operator: '!contains', value }),
};

function same(a: Filter, b: Filter): boolean {
  return a.key === b.key && a.operator === b.operator && a.value === b.value && `${a.values}` === `${b.values}`;
}

export function hasFilter(query: Query, filter: Filter): boolean {
  return (query.filters ?? []).some((other) => same(other, filter));
}

export function removeFilter(query: Query, filter: Filter): Query {
  const filters = (query.filters ?? []).filter((other) => !same(other, filter));
  return { ...query, filters: filters.length > 0 ? filters : undefined };
}

/** Adds a filter once, in place of its opposite. */
export function addFilter(query: Query, filter: Filter): Query {
  const cleared = removeFilter(removeFilter(query, filter), { ...filter, operator: OPPOSITES[filter.operator] });
  return { ...cleared, filters: [...(cleared.filters ?? []), filter] };
}

export function toggleFilter(query: Query, filter: Filter): Query {
  return hasFilter(query, filter) ? removeFilter(query, filter) : addFilter(query, filter);
}

export function fromAdHoc({ key, operator, value, values }: AdHocVariableFilter): Filter {
  return operator.endsWith('|') ? { key, operator, values: values ?? [value] } : { key, operator, value };
}

const SPELLINGS: Record<string, string> = { '=|': 'is one of', '!=|': 'is none of', '!contains': 'does not contain' };

export function describeFilter({ key, operator, value = '', values = [value], note }: Filter): string {
  const test = `${key} ${SPELLINGS[operator] ?? operator} ${values.map((each) => JSON.stringify(each)).join(', ')}`;
  return note ? `${test} (${note})` : test;
}
