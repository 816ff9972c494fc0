import React, { type ComponentProps, useMemo } from 'react';

import { Combobox } from '@grafana/ui';

type Props = ComponentProps<typeof Combobox<string>> & { value: string | null };

/** A Combobox with fetched options. Given a bare value, it would undo the user's typing on each new `options`. */
export function SearchMenu(props: Props) {
  const { value } = props;
  const selected = useMemo(() => (value === null ? null : { value, label: value }), [value]);
  return <Combobox {...props} value={selected} />;
}
