import React from 'react';

import { Combobox, type ComboboxOption, MultiCombobox } from '@grafana/ui';

import { variableNames } from '../datasource/params';
import { hasLooseOr } from '../language/lexer';
import { literalFor, printCondition, takesList } from '../language/print';
import type { Condition, Literal } from '../types';
import { DraftInput } from '../ui/DraftInput';
import { SearchMenu } from '../ui/SearchMenu';

import type { Choices } from './choices';

interface Props {
  condition: Condition;
  choices: Choices;
  onChange: (condition: Condition) => void;
}

const OPERATORS: ComboboxOption[] = Object.entries({
  '==': '==',
  '!=': '!=',
  contains: 'contains',
  'not contains': 'does not contain',
  icontains: 'contains, any case',
  'not icontains': 'does not contain, any case',
  '=~': 'matches regex',
  '!~': 'does not match regex',
  in: 'is one of',
  'not in': 'is none of',
  '>=': '>=',
  '>': '>',
  '<=': '<=',
  '<': '<',
  starts_with: 'starts with',
  'not starts_with': 'does not start with',
  ends_with: 'ends with',
  'not ends_with': 'does not end with',
  'is not null': 'exists',
  'is null': 'does not exist',
}).map(([value, label]) => ({ value, label }));

const FIRST_OPERATOR: Record<string, string> = { body: 'contains', severity: '>=' };

/** A test of a field as menus, and any other condition as text. */
export function ConditionRow({ condition, choices, onChange }: Props) {
  const { text, field, operator = '==', values = [] } = condition;
  if (text && !field) {
    const onCommit = (typed: string) => onChange({ text: hasLooseOr(typed) ? `(${typed})` : typed.trim() });
    return <DraftInput aria-label="Condition" width={80} value={text} onCommit={onCommit} />;
  }

  const set = (part: Partial<Condition>) => {
    const changed = { field, operator, values, ...part };
    onChange({ ...changed, text: printCondition(changed) });
  };
  const literal = (shown: string): Literal => {
    const isVariable = shown.startsWith('$') && variableNames().includes(shown.slice(1));
    const fresh: Literal = isVariable
      ? { kind: 'param', value: shown.slice(1) }
      : literalFor(field ?? '', operator, shown);
    return values.find((value) => show(value) === shown) ?? fresh;
  };
  const setOperator = (chosen: string) => {
    const kept = takesList(chosen) ? values : values.slice(0, 1);
    set({
      operator: chosen,
      values: kept.map((value) => (value.kind === 'param' ? value : literalFor(field ?? '', chosen, value.value))),
    });
  };
  const valueMenu = {
    'data-testid': 'winnow-value',
    placeholder: 'Value',
    createCustomValue: true,
    disabled: !field,
    options: (search: string) => choices.values(field ?? '', search),
  };

  return (
    <>
      <SearchMenu
        data-testid="winnow-field"
        placeholder="Field"
        width={26}
        createCustomValue
        options={choices.fields}
        value={field ?? null}
        onChange={({ value }) => set({ field: value, operator: FIRST_OPERATOR[value] ?? '==', values: [] })}
      />
      <Combobox
        data-testid="winnow-operator"
        width={22}
        options={OPERATORS}
        value={operator}
        onChange={({ value }) => setOperator(value)}
      />
      {takesList(operator) ? (
        <MultiCombobox
          {...valueMenu}
          width="auto"
          minWidth={31}
          maxWidth={80}
          value={values.map(show)}
          onChange={(chosen) => set({ values: chosen.map(({ value }) => literal(value)) })}
        />
      ) : (
        !operator.startsWith('is ') && (
          <SearchMenu
            {...valueMenu}
            width="auto"
            minWidth={31}
            maxWidth={80}
            value={values.map(show)[0] ?? null}
            onChange={({ value }) => set({ values: [literal(value)] })}
          />
        )
      )}
    </>
  );
}

function show({ kind, value }: Literal): string {
  return kind === 'param' ? `$${value}` : value;
}
