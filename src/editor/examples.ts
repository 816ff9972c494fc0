export const EXAMPLES: Record<string, Array<{ expr: string; does: string }>> = {
  'Find lines': [
    { expr: '"connection reset"', does: 'Lines that contain this text' },
    { expr: 'icontains(body, "timeout") and not "healthz"', does: 'In any case, and without other text' },
    { expr: 'service in ("api", "web") and severity >= warn', does: 'By service and level' },
    { expr: 'attr.status >= 500 and body =~ `user \\d+`', does: 'By any attribute, or by a regular expression' },
    { expr: 'json(body, "user.plan") == "pro"', does: 'By a key inside a line; logfmt() works alike' },
  ],
  'Count and chart': [
    { expr: 'severity >= error | count by service, bucket($__interval)', does: 'A series for each service' },
    { expr: '| count by attr.path, bucket($__interval) | top 5', does: 'Only the five largest series' },
    {
      expr: 'pattern("<_> took <ms>ms") | quantile(ms, 0.95) as p95 by bucket($__interval)',
      does: 'A percentile of a number in the text',
    },
    { expr: '"payment failed" | count by attr.region', does: 'A number for each region, as an alert rule needs' },
  ],
  'See what changed': [
    { expr: '| patterns', does: 'Every kind of message, with exact counts' },
    { expr: 'severity >= error | changes(1d)', does: 'Errors that are new, gone, up or down since yesterday' },
    { expr: 'drift from -7d to now', does: 'Templates that appeared or widened' },
  ],
};
