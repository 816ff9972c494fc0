import { formattedValueToString, getValueFormat } from '@grafana/data';

function inUnit(unit: string, value: number, decimals?: number): string {
  return formattedValueToString(getValueFormat(unit)(value, decimals));
}

export const formatBytes = (bytes: number) => inUnit('bytes', bytes);
export const formatMs = (ms: number) => inUnit('ms', ms, ms >= 10 && ms < 1000 ? 0 : 1);
export const formatCount = (count: number) => count.toLocaleString();
export const formatShare = (share: number) => (share > 0 && share < 0.001 ? '<0.1%' : inUnit('percentunit', share, 1));
