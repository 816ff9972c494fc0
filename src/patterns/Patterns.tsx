import React, { useId, useMemo, useState } from 'react';

import { Alert, Combobox, Input, Pagination, RadioButtonGroup, Spinner, Stack, Text } from '@grafana/ui';

import type { WinnowDatasource } from '../datasource/datasource';
import { addFilter } from '../datasource/filters';
import { printOutline, quote } from '../language/print';
import type { Query, Span } from '../types';
import { formatCount } from '../ui/format';
import { useAnswer, useStable } from '../ui/hooks';
import { Pane } from '../ui/Pane';

import { type Change, Insights, type Pattern } from './insights';
import { PatternTable, type Row } from './PatternTable';

interface Props {
  datasource: WinnowDatasource;
  query: Query;
  /** The query with its variables bound. */
  bound: Query;
  span: Span;
  onChange: (query: Query) => void;
}

const PAGE = 8;
const EXCERPT = 40;
const PREVIOUS = 'previous';
const BASELINES = [
  { label: 'the period before', value: PREVIOUS },
  { label: 'an hour earlier', value: '1h' },
  { label: 'a day earlier', value: '1d' },
  { label: 'a week earlier', value: '7d' },
];

type Order = 'frequent' | 'rare' | 'changed';

/** The kinds of message among a query's lines, with exact counts and how they have changed. */
export function Patterns({ datasource, query, bound, span, onChange }: Props) {
  const id = useId();
  const [order, setOrder] = useState<Order>('frequent');
  const [baseline, setBaseline] = useState(PREVIOUS);
  const [search, setSearch] = useState('');
  const [wantedPage, setPage] = useState(1);

  const { expr, params, filters, adhocFilters } = bound;
  const selection = useStable({ refId: 'patterns', expr, params, filters, adhocFilters });
  const insights = useMemo(() => new Insights(datasource, selection, span), [datasource, selection, span]);
  const patterns = useAnswer(useMemo(() => insights.patterns(), [insights]));
  const changes = useAnswer(
    useMemo(() => insights.changes(baseline === PREVIOUS ? undefined : baseline), [insights, baseline])
  );

  const all = patterns.value?.rows ?? [];
  const changed = (!changes.loading && changes.value?.rows) || [];
  const rows = rowsOf(all, changed, order).filter(({ template }) =>
    template.toLowerCase().includes(search.toLowerCase())
  );
  const pages = Math.max(1, Math.ceil(rows.length / PAGE));
  const page = Math.min(wantedPage, pages);
  const loading = patterns.loading || changes.loading;
  const notices = new Set([patterns, changes].flatMap(({ value }) => value?.notices ?? []));
  const error = patterns.error ?? changes.error;

  const filter = (pattern: Pattern, operator: string) =>
    onChange(
      addFilter(query, { key: 'template_id', operator, value: String(pattern.id), note: excerpt(pattern.template) })
    );
  // param(n) has a meaning only beside its template's id, so both go into the text.
  const pickValue = async (template: number, param: number, value: string) => {
    const outline = await datasource.resources.outline(query.expr ?? '');
    const tests = [`template_id == ${template}`, `param(${param}) == ${quote(value)}`];
    const added = tests
      .filter((test) => !outline.conditions.some(({ text }) => text === test))
      .map((text) => ({ text }));
    onChange({ ...query, expr: printOutline({ ...outline, conditions: [...outline.conditions, ...added] }) });
  };

  const orders = [
    { label: 'Most frequent', value: 'frequent' as const },
    { label: 'Rarest', value: 'rare' as const },
    { label: `Changed (${changed.length})`, value: 'changed' as const },
  ];
  const choose = (chosen: Order) => {
    setOrder(chosen);
    setPage(1);
  };
  const tools = (
    <Stack grow={1} alignItems="center" justifyContent="space-between" wrap>
      <Stack alignItems="center">
        <Text variant="bodySmall" color="secondary">
          {patterns.value
            ? `${formatCount(all.length)} in ${formatCount(all.reduce((sum, { count }) => sum + count, 0))} lines`
            : ''}
        </Text>
        {loading && <Spinner inline size="sm" />}
      </Stack>
      <Stack alignItems="center" wrap>
        <Input
          aria-label="Search patterns"
          placeholder="Search"
          width={20}
          value={search}
          onChange={(event) => setSearch(event.currentTarget.value)}
        />
        <RadioButtonGroup options={orders} value={order} onChange={choose} />
        <Text id={id} variant="bodySmall" color="secondary">
          compared with
        </Text>
        <Combobox
          aria-labelledby={id}
          width={21}
          options={BASELINES}
          value={baseline}
          onChange={({ value }) => setBaseline(value)}
        />
      </Stack>
    </Stack>
  );

  return (
    <Pane title="Patterns" tools={tools}>
      {error && <Alert severity="error" title={error} bottomSpacing={0} />}
      {[...notices].map((notice) => (
        <Text key={notice} variant="bodySmall" color="warning">
          {notice}
        </Text>
      ))}
      {rows.length > 0 && (
        <PatternTable
          rows={rows.slice((page - 1) * PAGE, page * PAGE)}
          insights={insights}
          onFilter={filter}
          onPickValue={pickValue}
        />
      )}
      {rows.length === 0 && !loading && !error && (
        <Text color="secondary">{order === 'changed' ? 'Nothing has changed.' : 'No patterns match.'}</Text>
      )}
      {pages > 1 && (
        <Stack justifyContent="flex-end">
          <Pagination currentPage={page} numberOfPages={pages} onNavigate={setPage} />
        </Stack>
      )}
    </Pane>
  );
}

function rowsOf(patterns: Pattern[], changes: Change[], order: Order): Row[] {
  if (order === 'changed') {
    const shares = new Map(patterns.map((pattern) => [keyOf(pattern), pattern.share]));
    return changes.map((change) => ({ ...change, share: shares.get(keyOf(change)) ?? 0 }));
  }
  const changed = new Map(changes.map((change) => [keyOf(change), change]));
  const rows = patterns.map((pattern) => ({ ...changed.get(keyOf(pattern)), ...pattern }));
  return order === 'rare' ? rows.reverse() : rows;
}

function excerpt(text: string): string {
  const characters = [...text];
  return characters.length > EXCERPT ? `${characters.slice(0, EXCERPT).join('')}…` : text;
}

// Lines without a template fall into several groups, which share the id 0.
function keyOf({ id, template }: Pattern): string | number {
  return id || template;
}
