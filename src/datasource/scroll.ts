import type { DataFrame, DataQueryRequest } from '@grafana/data';

import type { Query } from '../types';

import { column, isLogLines, spanOf } from './frames';

const EXPLORE_PREFIX = /^(infinite-scroll-)+/;

interface Edge {
  ms: number;
  id: string;
}

/**
 * Makes infinite scroll exact. Grafana asks for more by moving one end of the range to the millisecond of the last
 * line it shows, which cannot get past a tie. So we remember the outermost lines that each panel's query has
 * returned, and continue from the one that the range points at.
 */
export class Scroller {
  private readonly shown = new Map<string, { oldest: Edge; newest: Edge }>();

  resume(request: DataQueryRequest<Query>, query: Query): Query {
    const shown = isScroll(query) ? this.shown.get(keyOf(request, query)) : undefined;
    const { from, to } = spanOf(request.range);
    if (shown?.oldest.ms === to) {
      return { ...query, direction: 'backward', after: shown.oldest.id };
    }
    if (shown?.newest.ms === from) {
      return { ...query, direction: 'forward', after: shown.newest.id };
    }
    return query;
  }

  /** Notes the answer to a query that resume returned. */
  record(request: DataQueryRequest<Query>, query: Query, frames: DataFrame[]) {
    const frame = frames.find((each) => each.refId === query.refId && isLogLines(each) && each.length > 0);
    if (!frame || query.derive) {
      return;
    }
    const edge = (row: number) => ({
      ms: column<number>(frame, 'timestamp')[row],
      id: column<string>(frame, 'id')[row],
    });
    const [first, last] = [edge(0), edge(frame.length - 1)];
    const forward = query.direction === 'forward';
    const key = keyOf(request, query);
    const shown = isScroll(query) ? this.shown.get(key) : undefined;
    if (!shown) {
      this.shown.set(key, forward ? { oldest: first, newest: last } : { oldest: last, newest: first });
    } else if (query.after) {
      shown[forward ? 'newest' : 'oldest'] = last;
    }
  }
}

function isScroll(query: Query): boolean {
  return query.supportingQueryType === 'infiniteScroll' || EXPLORE_PREFIX.test(query.refId);
}

function keyOf(request: DataQueryRequest<Query>, query: Query): string {
  return [request.dashboardUID, request.panelId, query.refId.replace(EXPLORE_PREFIX, '')].join('/');
}
