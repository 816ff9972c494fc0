import React, { type FormEvent, useId } from 'react';

import { DataSourcePicker } from '@grafana/runtime';
import { Box, Button, Field, Input, Label, RadioButtonGroup, Stack } from '@grafana/ui';

import type { DerivedField } from '../types';
import { removed, replaced } from '../ui/lists';

const SOURCES = [
  { label: 'Regex', value: 'regex' as const },
  { label: 'Label', value: 'label' as const },
];

export function DerivedFields({
  fields,
  onChange,
}: {
  fields: DerivedField[];
  onChange: (fields: DerivedField[]) => void;
}) {
  return (
    <Stack direction="column" alignItems="flex-start">
      <Label description="Take a value from each line and link it to a page or another datasource">
        Derived fields
      </Label>
      {fields.map((field, i) => (
        <Editor
          key={i}
          field={field}
          onChange={(changed) => onChange(replaced(fields, i, changed))}
          onRemove={() => onChange(removed(fields, i))}
        />
      ))}
      <Button variant="secondary" icon="plus" onClick={() => onChange([...fields, { name: '', regex: '' }])}>
        Add derived field
      </Button>
    </Stack>
  );
}

interface EditorProps {
  field: DerivedField;
  onChange: (field: DerivedField) => void;
  onRemove: () => void;
}

function Editor({ field, onChange, onRemove }: EditorProps) {
  const id = useId();
  const source = field.label === undefined ? 'regex' : 'label';
  const input = (key: keyof DerivedField) => ({
    id: `${id}-${key}`,
    value: field[key] ?? '',
    onChange: (event: FormEvent<HTMLInputElement>) => onChange({ ...field, [key]: event.currentTarget.value }),
  });

  return (
    <Box backgroundColor="secondary" borderRadius="default" padding={2}>
      <Stack alignItems="flex-end" wrap>
        <Field label="Name">
          <Input {...input('name')} width={26} placeholder="order" />
        </Field>
        <Field label="From">
          <RadioButtonGroup
            options={SOURCES}
            value={source}
            onChange={(chosen) => onChange({ ...field, regex: undefined, label: undefined, [chosen]: '' })}
          />
        </Field>
        <Field label={source === 'regex' ? 'Regex, whose first group is the value' : 'Label name'}>
          <Input {...input(source)} width={52} placeholder={source === 'regex' ? 'order=(\\w+)' : 'attr.order_id'} />
        </Field>
      </Stack>
      <Stack alignItems="flex-end" wrap>
        <Field noMargin label="Link to" htmlFor={`${id}-target`}>
          <DataSourcePicker
            inputId={`${id}-target`}
            noDefault
            width={26}
            placeholder="A URL"
            current={field.datasourceUid ?? null}
            onChange={({ uid }) => onChange({ ...field, datasourceUid: uid })}
            onClear={() => onChange({ ...field, datasourceUid: undefined })}
          />
        </Field>
        <Field noMargin label={field.datasourceUid ? 'Query' : 'URL'}>
          <Input
            {...input('url')}
            width={44}
            placeholder={field.datasourceUid ? '${__value.raw}' : 'https://example.com/orders/${__value.raw}'}
          />
        </Field>
        <Field noMargin label="Link text">
          <Input {...input('urlLabel')} width={18} />
        </Field>
        <Button variant="destructive" fill="text" icon="trash-alt" tooltip="Remove derived field" onClick={onRemove} />
      </Stack>
    </Box>
  );
}
