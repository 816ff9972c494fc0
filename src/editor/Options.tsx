import React, { useId, useState } from 'react';

import { Box, Button, Field, RadioButtonGroup, Stack, Text } from '@grafana/ui';

import type { Query } from '../types';
import { countIn, DraftInput } from '../ui/DraftInput';

interface Props {
  query: Query;
  /** The datasource's own limit. */
  maxLines: number;
  onChange: (query: Query) => void;
}

const DIRECTIONS = [
  { label: 'Newest first', value: 'backward' as const },
  { label: 'Oldest first', value: 'forward' as const },
];
const FORMATS = [
  { label: 'Auto', value: 'auto' as const },
  { label: 'Table', value: 'table' as const },
];

export function Options({ query, maxLines, onChange }: Props) {
  const id = useId();
  const [open, setOpen] = useState(false);
  const set = (options: Partial<Query>) => onChange({ ...query, ...options });
  const summary = [
    DIRECTIONS[Number(query.direction === 'forward')].label,
    `Line limit: ${query.maxLines ?? maxLines}`,
    query.format === 'table' && 'Format: Table',
    query.legendFormat && `Legend: ${query.legendFormat}`,
    query.lag && `Ingest lag: ${query.lag}`,
  ].filter((item) => typeof item === 'string');

  return (
    <Box backgroundColor="secondary" borderRadius="default" padding={0.5}>
      <Stack alignItems="center" gap={2} wrap>
        <Button
          size="sm"
          variant="secondary"
          fill="text"
          icon={open ? 'angle-down' : 'angle-right'}
          aria-expanded={open}
          onClick={() => setOpen(!open)}
        >
          Options
        </Button>
        {!open &&
          summary.map((item) => (
            <Text key={item} variant="bodySmall" color="secondary">
              {item}
            </Text>
          ))}
      </Stack>
      {open && (
        <Box padding={1}>
          <Stack gap={2} wrap>
            <Field noMargin label="Direction" description="Which lines the limit keeps">
              <RadioButtonGroup
                options={DIRECTIONS}
                value={query.direction ?? 'backward'}
                onChange={(direction) => set({ direction })}
              />
            </Field>
            <Field noMargin label="Line limit" description="At most 100,000">
              <DraftInput
                id={`${id}-limit`}
                type="number"
                min={1}
                width={14}
                placeholder={String(maxLines)}
                value={query.maxLines}
                onCommit={(text) => set({ maxLines: countIn(text) })}
              />
            </Field>
            <Field noMargin label="Format" description="Auto follows the query">
              <RadioButtonGroup
                options={FORMATS}
                value={query.format ?? 'auto'}
                onChange={(format) => set({ format })}
              />
            </Field>
            <Field noMargin label="Legend" description="Names a series by its labels">
              <DraftInput
                id={`${id}-legend`}
                width={28}
                placeholder="{{service}} errors"
                value={query.legendFormat}
                onCommit={(text) => set({ legendFormat: text || undefined })}
              />
            </Field>
            <Field noMargin label="Ingest lag" description="Moves the range back">
              <DraftInput
                id={`${id}-lag`}
                width={16}
                placeholder="0s"
                value={query.lag}
                onCommit={(text) => set({ lag: text.trim() || undefined })}
              />
            </Field>
          </Stack>
        </Box>
      )}
    </Box>
  );
}
