import { css } from '@emotion/css';
import React, { Fragment } from 'react';

import type { GrafanaTheme2, QueryEditorHelpProps } from '@grafana/data';
import { Text, useStyles2 } from '@grafana/ui';

import type { Query } from '../types';
import { Code, Pane } from '../ui/Pane';

import { EXAMPLES } from './examples';

export function CheatSheet({ query, onClickExample }: Pick<QueryEditorHelpProps<Query>, 'query' | 'onClickExample'>) {
  const styles = useStyles2(getStyles);
  return (
    <Pane title="Cheat sheet">
      <Text variant="bodySmall" color="secondary">
        A query is a condition, then stages after bars. An empty one matches every line. Write a variable as{' '}
        <Code>$name</Code>, a multi-value one as <Code>in ($name)</Code>, and one inside a string as{' '}
        <Code>{'"${name}"'}</Code>. Click an example to use it.
      </Text>
      <div className={styles.grid}>
        {Object.entries(EXAMPLES).map(([topic, examples]) => (
          <Fragment key={topic}>
            <div className={styles.topic}>{topic}</div>
            {examples.map(({ expr, does }) => (
              <Fragment key={expr}>
                <button type="button" className={styles.example} onClick={() => onClickExample({ ...query, expr })}>
                  <Code>{expr}</Code>
                </button>
                <Text variant="bodySmall" color="secondary">
                  {does}
                </Text>
              </Fragment>
            ))}
          </Fragment>
        ))}
      </div>
    </Pane>
  );
}

const getStyles = (theme: GrafanaTheme2) => ({
  grid: css({
    display: 'grid',
    gridTemplateColumns: 'fit-content(65%) 1fr',
    alignItems: 'baseline',
    gap: theme.spacing(0.25, 2),
  }),
  topic: css({
    ...theme.typography.bodySmall,
    gridColumn: '1 / -1',
    marginTop: theme.spacing(0.5),
    fontWeight: theme.typography.fontWeightMedium,
  }),
  example: css({
    padding: 0,
    border: 0,
    background: 'none',
    color: theme.colors.text.link,
    textAlign: 'left',
    '&:hover': { textDecoration: 'underline' },
  }),
});
