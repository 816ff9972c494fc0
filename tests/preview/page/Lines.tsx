import { css } from '@emotion/css';
import React, { useState } from 'react';

import {
  dateTimeFormat,
  escapeRegex,
  type GrafanaTheme2,
  LogRowContextQueryDirection,
  type LogRowModel,
  type ToggleFilterAction,
} from '@grafana/data';
import { Box, Button, IconButton, Stack, useStyles2, useTheme2 } from '@grafana/ui';

import type { WinnowDatasource } from '../../../src/datasource/datasource';

import { LEVEL_COLORS } from './Frames';
import { logRows } from './plugin';

interface Props {
  rows: LogRowModel[];
  datasource: WinnowDatasource;
  onFilter: (action: ToggleFilterAction) => void;
}

const MOST_SHOWN = 200;

export function Lines({ rows, ...rest }: Props) {
  const [open, setOpen] = useState<string>();
  return (
    <div>
      {rows.slice(0, MOST_SHOWN).map((row) => (
        <div key={row.uid}>
          <Line row={row} testId="line" onClick={() => setOpen(open === row.uid ? undefined : row.uid)} />
          {open === row.uid && <Details row={row} {...rest} />}
        </div>
      ))}
      {rows.length > MOST_SHOWN && `and ${rows.length - MOST_SHOWN} more`}
    </div>
  );
}

function Line({ row, testId, onClick }: { row: LogRowModel; testId: string; onClick?: () => void }) {
  const styles = useStyles2(getStyles);
  const borderColor = useTheme2().visualization.getColorByName(LEVEL_COLORS[row.logLevel] ?? 'gray');
  const parts = row.searchWords?.length
    ? row.entry.split(new RegExp(`(${row.searchWords.map(escapeRegex).join('|')})`))
    : [row.entry];
  return (
    <div className={styles.line} style={{ borderColor }} onClick={onClick}>
      <time>{dateTimeFormat(row.timeEpochMs, { defaultWithMS: true })}</time>
      <span data-testid={testId}>{parts.map((part, i) => (i % 2 ? <mark key={i}>{part}</mark> : part))}</span>
    </div>
  );
}

function Details({ row, datasource, onFilter }: Omit<Props, 'rows'> & { row: LogRowModel }) {
  const [context, setContext] = useState<LogRowModel[]>();
  const side = async (direction: LogRowContextQueryDirection) =>
    logRows((await datasource.getLogRowContext(row, { direction, limit: 5 })).data);
  const showContext = async () => {
    const [older, newer] = await Promise.all([
      side(LogRowContextQueryDirection.Backward),
      side(LogRowContextQueryDirection.Forward),
    ]);
    setContext([...older.reverse(), row, ...newer]);
  };
  return (
    <Box padding={2}>
      <Stack direction="column" alignItems="flex-start" gap={0.5}>
        {Object.entries(row.labels).map(([key, value]) => (
          <Stack key={key} alignItems="center">
            <IconButton
              name="search-plus"
              tooltip={`Filter for ${key}`}
              onClick={() => onFilter({ type: 'FILTER_FOR', options: { key, value } })}
            />
            <IconButton
              name="search-minus"
              tooltip={`Filter out ${key}`}
              onClick={() => onFilter({ type: 'FILTER_OUT', options: { key, value } })}
            />
            {key}: {value}
          </Stack>
        ))}
        {context ? (
          datasource.getLogRowContextUi(row, showContext)
        ) : (
          <Button size="sm" variant="secondary" onClick={showContext}>
            Show context
          </Button>
        )}
        {context?.map((each) => (
          <Line key={each.uid} row={each} testId="context-line" />
        ))}
      </Stack>
    </Box>
  );
}

const getStyles = (theme: GrafanaTheme2) => ({
  line: css({
    display: 'flex',
    gap: theme.spacing(1.5),
    marginBottom: 1,
    paddingLeft: theme.spacing(1),
    borderLeft: '3px solid',
    font: `12px/20px ${theme.typography.fontFamilyMonospace}`,
    whiteSpace: 'pre-wrap',
    overflowWrap: 'anywhere',
    cursor: 'pointer',
    '&:hover': { background: theme.colors.action.hover },
    time: { flex: 'none', color: theme.colors.text.secondary },
    mark: {
      padding: 0,
      background: theme.components.textHighlight.background,
      color: theme.components.textHighlight.text,
    },
  }),
});
