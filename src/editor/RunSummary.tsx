import React from 'react';

import { dateTimeFormat, dateTimeFormatTimeAgo } from '@grafana/data';
import { Box, Text } from '@grafana/ui';

import type { Run } from '../types';
import { formatBytes, formatCount, formatMs } from '../ui/format';

/** One line on the last run. The age of the newest line tells a quiet service from a stalled ingester. */
export function RunSummary({ run: { stats, newest } }: { run: Run }) {
  const parts = [
    `${formatCount(stats.row_groups_pruned)} of ${formatCount(stats.row_groups_total)} row groups pruned`,
    `${formatBytes(stats.bytes_read)} read`,
    `${formatMs(stats.elapsed_ms)}${stats.engine === 'trino' ? ' on Trino' : ''}`,
    newest
      ? `newest line in the lake: ${dateTimeFormat(newest)} (${dateTimeFormatTimeAgo(newest)})`
      : 'the lake has no lines',
  ];
  return (
    <Box paddingX={1} data-testid="winnow-run">
      <Text variant="bodySmall" color="secondary">
        {parts.join(' · ')}
      </Text>
    </Box>
  );
}
