import { css } from '@emotion/css';
import React, { useState } from 'react';

import type { GrafanaTheme2 } from '@grafana/data';
import { Button, IconButton, Stack, Text, useStyles2 } from '@grafana/ui';

import type { WinnowDatasource } from '../datasource/datasource';
import { describeFilter, removeFilter } from '../datasource/filters';
import { comments } from '../language/lexer';
import type { Query } from '../types';
import { Code } from '../ui/Pane';

interface Props {
  datasource: WinnowDatasource;
  query: Query;
  onChange: (query: Query) => void;
}

/** What a query holds beside its text: filters added by a click, and values brought from a dashboard. */
export function Chips({ datasource, query, onChange }: Props) {
  const [failure, setFailure] = useState<{ query: Query; message: string }>();
  const { expr, filters = [] } = query;
  const params = Object.entries(query.params ?? {});
  if (filters.length + params.length === 0) {
    return null;
  }

  const unbind = (name: string) => {
    const rest = params.filter(([other]) => other !== name);
    onChange({ ...query, params: rest.length > 0 ? Object.fromEntries(rest) : undefined });
  };
  const writeIntoText = () =>
    datasource.resources.rewrite({ expr, filters }).then(
      (written) => onChange({ ...query, expr: [...comments(expr ?? ''), written].join('\n'), filters: undefined }),
      ({ message }: Error) => setFailure({ query, message })
    );

  return (
    <Stack gap={0.5} alignItems="center" wrap>
      {params.map(([name, value]) => (
        <Chip key={name} text={`$${name} = ${JSON.stringify(value)}`} onRemove={() => unbind(name)} />
      ))}
      {filters.map((filter, i) => (
        <Chip key={i} text={describeFilter(filter)} onRemove={() => onChange(removeFilter(query, filter))} />
      ))}
      {filters.length > 0 && (
        <Button size="sm" fill="text" onClick={writeIntoText}>
          Write into query
        </Button>
      )}
      {failure?.query === query && (
        <Text variant="bodySmall" color="error">
          {failure.message}
        </Text>
      )}
    </Stack>
  );
}

function Chip({ text, onRemove }: { text: string; onRemove: () => void }) {
  return (
    <span className={useStyles2(getStyles)}>
      <Code>{text}</Code>
      <IconButton name="times" size="sm" aria-label={`Remove ${text}`} onClick={onRemove} />
    </span>
  );
}

const getStyles = (theme: GrafanaTheme2) =>
  css({
    display: 'inline-flex',
    alignItems: 'center',
    gap: theme.spacing(0.75),
    padding: theme.spacing(0.25, 0.25, 0.25, 1),
    background: theme.colors.background.secondary,
    border: `1px solid ${theme.colors.border.weak}`,
    borderRadius: theme.shape.radius.default,
  });
