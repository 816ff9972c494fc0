// Small stand-ins for the services that Grafana gives a plugin.

import { filter, map, mergeMap, Observable, switchMap } from 'rxjs';
import { fromFetch } from 'rxjs/fetch';

import {
  type DataQueryResponse,
  type DataSourceInstanceSettings,
  type DataSourceRef,
  LoadingState,
  type ScopedVars,
  StreamingDataFrame,
  urlUtil,
} from '@grafana/data';
import {
  type BackendSrv,
  type BackendSrvRequest,
  type DataSourceSrv,
  type GrafanaLiveSrv,
  type LiveDataStreamOptions,
  setBackendSrv,
  setDataSourceSrv,
  setGrafanaLiveSrv,
  setTemplateSrv,
  type TemplateSrv,
} from '@grafana/runtime';

/** The dashboard's variables. */
export const variables = new Map<string, string | string[]>();

export function startServices(own: DataSourceInstanceSettings) {
  const traces = { ...own, uid: 'traces', name: 'Traces', meta: { ...own.meta, tracing: true } };
  const sources = [own, traces];
  setBackendSrv({ fetch: send } as BackendSrv);
  setGrafanaLiveSrv({ getDataStream } as GrafanaLiveSrv);
  setTemplateSrv({ replace, getVariables: () => [...variables.keys()].map((name) => ({ name })) } as TemplateSrv);
  setDataSourceSrv({
    getList: (filters) => sources.filter(({ meta }) => !filters?.tracing || meta.tracing),
    getInstanceSettings: (ref?: DataSourceRef | string | null) =>
      ref
        ? sources.find(({ uid, name }) => (typeof ref === 'string' ? [uid, name].includes(ref) : uid === ref.uid))
        : own,
  } as DataSourceSrv);
}

function send({ url, method, params, data }: BackendSrvRequest) {
  return fromFetch(params ? urlUtil.renderUrl(url, params) : url, {
    method,
    body: data && JSON.stringify(data),
    selector: async (response) => {
      const answer = { status: response.status, statusText: response.statusText, data: await response.json() };
      return response.ok ? answer : Promise.reject(answer);
    },
  });
}

function replace(text = '', scopedVars: ScopedVars = {}, format?: unknown): string {
  return text.replace(/\$\{([\w.]+)\}|\$(\w+)/g, (reference, braced?: string, bare?: string) => {
    const name = braced ?? bare ?? '';
    const value = scopedVars[name]?.value ?? variables.get(name);
    return value === undefined ? reference : typeof format === 'function' ? format(value) : String(value);
  });
}

function getDataStream({ addr, key, buffer }: LiveDataStreamOptions): Observable<DataQueryResponse> {
  const frame = StreamingDataFrame.empty(buffer);
  let unfinished = '';
  return fromFetch(`/api/live/${addr.path}`, { method: 'POST', body: JSON.stringify(addr.data) }).pipe(
    switchMap(chunks),
    mergeMap((chunk) => {
      const lines = (unfinished + chunk).split('\n');
      unfinished = lines.pop() ?? '';
      return lines;
    }),
    map((line) => JSON.parse(line)),
    filter((packet) => packet.schema || packet.data),
    map((packet) => {
      frame.push(packet);
      return { key, data: [frame], state: LoadingState.Streaming };
    })
  );
}

function chunks(response: Response): Observable<string> {
  return new Observable((subscriber) => {
    const abort = new AbortController();
    response.body
      ?.pipeThrough(new TextDecoderStream())
      .pipeTo(new WritableStream({ write: (chunk) => subscriber.next(chunk) }), abort)
      .then(
        () => subscriber.complete(),
        (error) => subscriber.error(error)
      );
    return () => abort.abort();
  });
}
