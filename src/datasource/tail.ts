import { defer, type Observable, of, switchMap, tap } from 'rxjs';

import { type DataQueryResponse, LiveChannelScope, LoadingState } from '@grafana/data';
import { getGrafanaLiveSrv } from '@grafana/runtime';

import type { Query } from '../types';

import type { WinnowDatasource } from './datasource';
import { describeError } from './resources';

/** Follows a query whose variables are already bound. */
export function tail(datasource: WinnowDatasource, query: Query): Observable<DataQueryResponse> {
  const key = query.refId;
  // A refused subscription carries no reason, so look for mistakes first.
  return defer(() => datasource.resources.check(query.expr ?? '', query.params)).pipe(
    switchMap((error) => {
      if (error) {
        return of({
          key,
          data: [],
          state: LoadingState.Error,
          errors: [{ refId: key, message: describeError(error) }],
        });
      }
      // Grafana 12.3 reads the UID from namespace, later versions from stream.
      const channel = { scope: LiveChannelScope.DataSource, stream: datasource.uid, namespace: datasource.uid };
      return getGrafanaLiveSrv().getDataStream({
        key,
        addr: { ...channel, path: `tail/${randomKey()}`, data: query },
        buffer: { maxLength: query.maxLines ?? datasource.maxLines },
      });
    }),
    // The editor finds its results by refId, which a stream's frames lack.
    tap(({ data }) => data.forEach((frame) => (frame.refId = key)))
  );
}

// A channel of its own gives each viewer the opening lines, which a shared stream sends only once.
function randomKey(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join('-');
}
