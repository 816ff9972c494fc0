import React from 'react';

import { Button, Combobox, IconButton, MultiCombobox, Stack, Text } from '@grafana/ui';

import { printAggregate, printTerm } from '../language/print';
import type { Measure, Stage, Term } from '../types';
import { DraftInput } from '../ui/DraftInput';
import { removed, replaced } from '../ui/lists';
import { SearchMenu } from '../ui/SearchMenu';

import type { Choices } from './choices';

interface Props {
  stage: Stage;
  choices: Choices;
  onChange: (stage: Stage) => void;
}

const WIDTHS = ['$__interval', '1m', '5m', '1h', '1d'].map((value) => ({ label: value, value }));
const COUNTS = ['count', 'rate'];

export function aggregateStage(measures: Measure[], by: Term[]): Stage {
  return { measures, by, text: printAggregate(measures, by) };
}

export function AggregateRow({ stage: { measures = [], by = [] }, choices, onChange }: Props) {
  const bucket = by.find(({ expr }) => /^bucket\(.*\)$/i.test(expr));
  const groups = by.filter((term) => term !== bucket);
  const setMeasures = (changed: Measure[]) => onChange(aggregateStage(changed, by));
  const setTerms = (terms: Term[], time?: Term) => onChange(aggregateStage(measures, time ? [...terms, time] : terms));

  return (
    <Stack direction="column" gap={0.5}>
      {measures.map((measure, i) => (
        <Stack key={i} gap={0.5} alignItems="center" wrap>
          <MeasureMenus
            measure={measure}
            choices={choices}
            onChange={(changed) => setMeasures(replaced(measures, i, changed))}
          />
          {i === measures.length - 1 && (
            <Button
              variant="secondary"
              icon="plus"
              tooltip="Add measure"
              onClick={() => setMeasures([...measures, { function: 'avg' }])}
            />
          )}
          {measures.length > 1 && (
            <IconButton
              name="times"
              size="sm"
              tooltip="Remove measure"
              onClick={() => setMeasures(removed(measures, i))}
            />
          )}
        </Stack>
      ))}
      <Stack gap={0.5} alignItems="center" wrap>
        <Text color="secondary">by&nbsp;</Text>
        <MultiCombobox
          data-testid="winnow-by"
          placeholder="Nothing"
          width="auto"
          minWidth={26}
          maxWidth={70}
          createCustomValue
          options={choices.fields}
          value={groups.map(printTerm)}
          onChange={(chosen) =>
            setTerms(
              chosen.map(({ value }) => groups.find((term) => printTerm(term) === value) ?? { expr: value }),
              bucket
            )
          }
        />
        <Text color="secondary">&nbsp;every&nbsp;</Text>
        <Combobox
          data-testid="winnow-every"
          placeholder="Whole range"
          width={20}
          isClearable
          createCustomValue
          options={WIDTHS}
          value={bucket?.expr.slice('bucket('.length, -1) ?? null}
          onChange={(width) => setTerms(groups, width ? { ...bucket, expr: `bucket(${width.value})` } : undefined)}
        />
      </Stack>
    </Stack>
  );
}

function MeasureMenus({
  measure,
  choices,
  onChange,
}: {
  measure: Measure;
  choices: Choices;
  onChange: (measure: Measure) => void;
}) {
  const [subject, rank = '0.95'] = measure.arguments ?? [];
  const set = (name: string, of: string | undefined, q: string) =>
    onChange({ ...measure, function: name, arguments: !of ? [] : name === 'quantile' ? [of, q] : [of] });

  return (
    <>
      <SearchMenu
        data-testid="winnow-function"
        width={18}
        options={choices.aggregates}
        value={measure.function}
        onChange={({ value }) => set(value, COUNTS.includes(value) ? undefined : subject, rank)}
      />
      {(subject || !COUNTS.includes(measure.function)) && (
        <SearchMenu
          data-testid="winnow-argument"
          placeholder="Field"
          width={24}
          createCustomValue
          options={choices.fields}
          value={subject ?? null}
          onChange={({ value }) => set(measure.function, value, rank)}
        />
      )}
      {measure.function === 'quantile' && (
        <DraftInput aria-label="Quantile" width={8} value={rank} onCommit={(q) => set(measure.function, subject, q)} />
      )}
      <DraftInput
        aria-label="Name"
        placeholder="Name"
        width={11}
        value={measure.name}
        onCommit={(name) => onChange({ ...measure, name: name.trim() })}
      />
    </>
  );
}
