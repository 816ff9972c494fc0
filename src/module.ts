import { DataSourcePlugin } from '@grafana/data';

import { ConfigEditor } from './config/ConfigEditor';
import { WinnowDatasource } from './datasource/datasource';
import { CheatSheet } from './editor/CheatSheet';
import { QueryEditor } from './editor/QueryEditor';
import type { Query, Secrets, Settings } from './types';

export const plugin = new DataSourcePlugin<WinnowDatasource, Query, Settings, Secrets>(WinnowDatasource)
  .setConfigEditor(ConfigEditor)
  .setQueryEditor(QueryEditor)
  .setQueryEditorHelp(CheatSheet);
