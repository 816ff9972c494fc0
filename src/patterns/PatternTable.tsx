import { css } from '@emotion/css';
import React, { Fragment, useMemo } from 'react';

import type { GrafanaTheme2 } from '@grafana/data';
import { Badge, type BadgeProps, IconButton, Stack, Toggletip, useStyles2 } from '@grafana/ui';

import { SLOT } from '../language/messages';
import { formatCount, formatShare } from '../ui/format';
import { useAnswer, useStable } from '../ui/hooks';
import { Code } from '../ui/Pane';

import type { Change, Insights, Pattern } from './insights';
import { SlotValues } from './SlotValues';

export type Row = Pattern & Partial<Change>;

interface Props {
  rows: Row[];
  insights: Insights;
  onFilter: (pattern: Pattern, operator: '=' | '!=') => void;
  onPickValue: (id: number, param: number, value: string) => void;
}

const BADGES: Record<Change['change'], BadgeProps> = {
  new: { text: 'New', color: 'red' },
  up: { text: 'Rising', color: 'orange' },
  down: { text: 'Falling', color: 'blue' },
  gone: { text: 'Gone', color: 'purple' },
};

export function PatternTable({ rows, insights, onFilter, onPickValue }: Props) {
  const styles = useStyles2(getStyles);
  const ids = useStable([...new Set(rows.map(({ id }) => id))]);
  const trends = useAnswer(useMemo(() => insights.trends(ids), [insights, ids]));

  return (
    <table className={styles.table}>
      <thead>
        <tr>
          <th>Trend</th>
          <th className={styles.number}>Lines</th>
          <th className={styles.number}>Share</th>
          <th className={styles.wide}>Template</th>
          <th aria-label="Change" />
          <th aria-label="Filter" />
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr key={`${row.id} ${row.template}`}>
            <td title={trends.error}>
              <Trend counts={trends.value?.get(row.id) ?? []} />
            </td>
            <td className={styles.number}>{formatCount(row.count)}</td>
            <td className={styles.number}>{formatShare(row.share)}</td>
            <td title={row.sample}>
              <Code>
                {row.template.split(SLOT).map((constant, i, constants) => (
                  <Fragment key={i}>
                    {i > 0 && (
                      <Toggletip
                        title="Top values"
                        placement="bottom-start"
                        content={
                          <SlotValues
                            insights={insights}
                            pattern={row}
                            slot={i - 1}
                            slots={constants.length - 1}
                            onPick={(param, value) => onPickValue(row.id, param, value)}
                          />
                        }
                      >
                        <button type="button" className={styles.slot} title="Show this slot's top values">
                          {SLOT}
                        </button>
                      </Toggletip>
                    )}
                    {constant}
                  </Fragment>
                ))}
              </Code>
            </td>
            <td>
              {row.change && (
                <Badge {...BADGES[row.change]} tooltip={`${formatCount(row.previous ?? 0)} lines before`} />
              )}
            </td>
            <td>
              <Stack gap={0.5}>
                <IconButton name="search-plus" tooltip="Include" onClick={() => onFilter(row, '=')} />
                <IconButton name="search-minus" tooltip="Exclude" onClick={() => onFilter(row, '!=')} />
              </Stack>
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function Trend({ counts }: { counts: number[] }) {
  const most = Math.max(1, ...counts);
  return (
    <svg
      role="img"
      aria-label="Trend"
      className={useStyles2(getStyles).trend}
      viewBox={`0 0 ${counts.length || 1} 1`}
      preserveAspectRatio="none"
    >
      {counts.map((count, step) => {
        // The smallest count still shows.
        const height = Math.max(count / most, 0.08);
        return count > 0 && <rect key={step} x={step} y={1 - height} width={0.8} height={height} />;
      })}
    </svg>
  );
}

const getStyles = (theme: GrafanaTheme2) => ({
  table: css({
    width: '100%',
    fontSize: theme.typography.bodySmall.fontSize,
    'th, td': { height: theme.spacing(3.75), padding: theme.spacing(0.25, 1), verticalAlign: 'middle' },
    th: { color: theme.colors.text.secondary, fontWeight: theme.typography.fontWeightMedium },
    td: { borderTop: `1px solid ${theme.colors.border.weak}` },
    'tbody tr:hover': { background: theme.colors.action.hover },
  }),
  number: css({ textAlign: 'right', fontVariantNumeric: 'tabular-nums' }),
  wide: css({ width: '100%', textAlign: 'left' }),
  slot: css({
    padding: '0 1px',
    border: 0,
    borderRadius: 2,
    background: theme.colors.primary.transparent,
    color: theme.colors.primary.text,
    font: 'inherit',
    '&:hover': { background: theme.colors.primary.main, color: theme.colors.primary.contrastText },
  }),
  trend: css({
    display: 'block',
    width: 120,
    height: 20,
    borderBottom: `1px solid ${theme.colors.border.medium}`,
    fill: theme.visualization.getColorByName('blue'),
  }),
});
