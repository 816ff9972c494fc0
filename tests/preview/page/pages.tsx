import React, { createElement, useMemo, useState } from 'react';

import type { RawTimeRange, TestDataSourceResponse } from '@grafana/data';
import { Alert, Box, Button, Stack, TagList } from '@grafana/ui';

import type { WinnowDatasource } from '../../../src/datasource/datasource';
import type { VariableSupport } from '../../../src/datasource/variables';
import type { VariableQuery } from '../../../src/types';
import { useAnswer } from '../../../src/ui/hooks';

import { createRequest, type Plugin, type Saved } from './plugin';

interface SettingsProps {
  plugin: Plugin;
  saved: Saved;
  onSave: (settings: Saved) => Promise<{ saved: Saved; datasource: WinnowDatasource }>;
}

export function SettingsPage({ plugin, saved, onSave }: SettingsProps) {
  const [options, setOptions] = useState(saved);
  const [health, setHealth] = useState<TestDataSourceResponse>();
  const saveAndTest = async () => {
    setHealth(undefined);
    const current = await onSave(options);
    setOptions(current.saved);
    setHealth(await current.datasource.testDatasource().catch((failure: TestDataSourceResponse) => failure));
  };
  return (
    <Stack direction="column" gap={3}>
      <div>{createElement(plugin.components.ConfigEditor!, { options, onOptionsChange: setOptions })}</div>
      {health && (
        <Alert
          severity={health.status === 'success' ? 'success' : 'error'}
          title={health.message}
          data-testid="health"
        />
      )}
      <Box>
        <Button onClick={saveAndTest}>Save &amp; test</Button>
      </Box>
    </Stack>
  );
}

export function VariablePage({ datasource, range }: { datasource: WinnowDatasource; range: RawTimeRange }) {
  const [query, setQuery] = useState<VariableQuery>({ refId: 'variable' });
  const support = datasource.variables as VariableSupport;
  const request = useMemo(() => createRequest([query], range), [query, range]);
  const { value, error } = useAnswer(useMemo(() => support.query(request), [support, request]));
  return (
    <div>
      {createElement(support.editor, {
        datasource,
        query,
        range: request.range,
        onChange: setQuery,
        onRunQuery: () => {},
      })}
      {error && <Alert severity="error" title={error} />}
      <Stack data-testid="options">
        <TagList tags={value?.data[0].fields[0].values ?? []} />
      </Stack>
    </div>
  );
}
