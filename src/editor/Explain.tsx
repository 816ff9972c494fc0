import { css } from '@emotion/css';
import React from 'react';

import { Stack, Text, useTheme2 } from '@grafana/ui';

import type { Run, Stats } from '../types';
import { formatBytes, formatCount, formatMs } from '../ui/format';
import { Code, Pane } from '../ui/Pane';

export function Explain({ run }: { run?: Run }) {
  if (!run) {
    return (
      <Pane title="Explain">
        <Text color="secondary">Run the query to see how it is answered.</Text>
      </Pane>
    );
  }
  const { stats, explain = [] } = run;
  const work = [
    `${formatCount(stats.templates_matched)} templates matched`,
    `planned in ${formatMs(stats.plan_ms)}`,
    `${formatBytes(stats.peak_memory_bytes)} of memory at most`,
  ];
  return (
    <Pane title="Explain">
      <Code>{explain.join('\n')}</Code>
      <RowGroups stats={stats} />
      <Text variant="bodySmall" color="secondary">
        {work.join(' · ')}
      </Text>
    </Pane>
  );
}

/** A bar that splits the row groups by what became of them. */
function RowGroups({ stats }: { stats: Stats }) {
  const theme = useTheme2();
  const fates = [
    { name: 'pruned by time', count: stats.pruned_by.time, color: 'blue' },
    { name: 'pruned by templates', count: stats.pruned_by.templates, color: 'green' },
    { name: 'pruned by filters', count: stats.pruned_by.filters, color: 'purple' },
    { name: 'not needed for the limit', count: stats.pruned_by.early_stop, color: 'super-light-blue' },
    { name: 'answered from the cache', count: stats.row_groups_cached, color: 'yellow' },
    { name: 'scanned', count: stats.row_groups_scanned - stats.row_groups_cached, color: 'orange' },
  ]
    .filter(({ count }) => count > 0)
    .map((fate) => ({ ...fate, background: theme.visualization.getColorByName(fate.color) }));

  return (
    <>
      <div className={bar}>
        {fates.map(({ name, count, background }) => (
          <div key={name} style={{ flexGrow: count, background }} />
        ))}
      </div>
      <Stack gap={2} wrap>
        <Text variant="bodySmall">{`${formatCount(stats.row_groups_total)} row groups in range`}</Text>
        {fates.map(({ name, count, background }) => (
          <Text key={name} variant="bodySmall">
            <span className={swatch} style={{ background }} />
            {`${formatCount(count)} ${name}`}
          </Text>
        ))}
      </Stack>
    </>
  );
}

const bar = css({ display: 'flex', gap: 2, height: 8, '> div': { minWidth: 3, borderRadius: 2 } });
const swatch = css({ display: 'inline-block', width: 8, height: 8, marginRight: 6, borderRadius: 2 });
