import { css } from '@emotion/css';
import React, { type PropsWithChildren, type ReactNode } from 'react';

import type { GrafanaTheme2 } from '@grafana/data';
import { Stack, Text, useStyles2 } from '@grafana/ui';

interface Props {
  title: string;
  /** Controls beside the title. */
  tools?: ReactNode;
}

/** A titled band of the query editor. */
export function Pane({ title, tools, children }: PropsWithChildren<Props>) {
  const styles = useStyles2(getStyles);
  return (
    <section aria-label={title} className={styles.pane}>
      <Stack alignItems="center" gap={2} wrap>
        <Text variant="bodySmall" weight="medium">
          {title}
        </Text>
        {tools}
      </Stack>
      {children}
    </section>
  );
}

export function Code({ children }: PropsWithChildren) {
  return <span className={useStyles2(getStyles).code}>{children}</span>;
}

const getStyles = (theme: GrafanaTheme2) => ({
  pane: css({
    display: 'flex',
    flexDirection: 'column',
    gap: theme.spacing(1),
    padding: theme.spacing(1),
    background: theme.colors.background.secondary,
    borderRadius: theme.shape.radius.default,
  }),
  code: css({
    fontFamily: theme.typography.fontFamilyMonospace,
    fontSize: theme.typography.bodySmall.fontSize,
    whiteSpace: 'pre-wrap',
    overflowWrap: 'anywhere',
  }),
});
