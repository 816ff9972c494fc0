import { useEffect, useMemo, useState } from 'react';
import type { Observable } from 'rxjs';

export interface Answer<T> {
  loading: boolean;
  /** While loading, the previous answer. */
  value?: T;
  error?: string;
}

/** Subscribes to a memoized source. A new source cancels the old one. */
export function useAnswer<T>(source: Observable<T> | undefined): Answer<T> {
  const [last, setLast] = useState<{ source?: Observable<T>; value?: T; error?: string }>({});
  useEffect(() => {
    const subscription = source?.subscribe({
      next: (value) => setLast({ source, value }),
      error: (error: Error) => setLast({ source, error: error.message }),
    });
    return () => subscription?.unsubscribe();
  }, [source]);
  const current = last.source === source;
  return { loading: source !== undefined && !current, value: last.value, error: current ? last.error : undefined };
}

/** A copy of plain data that keeps its identity for as long as its content is the same. */
export function useStable<T extends object | undefined>(value: T): T {
  const json = JSON.stringify(value);
  return useMemo(() => json && JSON.parse(json), [json]);
}
