apiVersion: 1

groups:
  - orgId: 1
    name: Shop
    folder: Winnow
    interval: 1m
    rules:
      # One alert per region. A region without failures has no series, which is healthy.
      - uid: winnow-payment-failures
        title: Payments are failing
        condition: B
        for: 0s
        noDataState: OK
        execErrState: Error
        annotations:
          summary: 'Over 20 payments failed in five minutes in {{ .Labels.region }}'
        data:
          - refId: A
            datasourceUid: winnow
            relativeTimeRange: { from: 300, to: 0 }
            model:
              refId: A
              expr: service == "payments" and severity >= error | count by attr.region as region
              lag: 30s
          - refId: B
            datasourceUid: __expr__
            model:
              refId: B
              type: threshold
              expression: A
              conditions:
                - evaluator: { type: gt, params: [20] }

      # The duration is read from the line's text, with no parser.
      - uid: winnow-slow-route
        title: A route is slow
        condition: B
        for: 2m
        noDataState: OK
        execErrState: Error
        annotations:
          summary: 'The p95 of {{ .Labels.route }} is over 1.5 s'
        data:
          - refId: A
            datasourceUid: winnow
            relativeTimeRange: { from: 300, to: 0 }
            model:
              refId: A
              expr: >-
                service == "gateway" and pattern("Request for <route> from <_> in <ms>ms")
                | quantile(ms, 0.95) as p95 by route
              lag: 30s
          - refId: B
            datasourceUid: __expr__
            model:
              refId: B
              type: threshold
              expression: A
              conditions:
                - evaluator: { type: gt, params: [1500] }

      # One alert per message that the tenant has never logged before, with its template as a label.
      - uid: winnow-new-error
        title: A new kind of error appeared
        condition: B
        for: 0s
        noDataState: OK
        execErrState: Error
        annotations:
          summary: 'New error: {{ .Labels.template }}'
        data:
          - refId: A
            datasourceUid: winnow
            relativeTimeRange: { from: 1800, to: 0 }
            model:
              refId: A
              expr: severity >= error | changes(1d) | where change == "new" and created >= $__from
              lag: 30s
          - refId: B
            datasourceUid: __expr__
            model:
              refId: B
              type: threshold
              expression: A
              conditions:
                - evaluator: { type: gt, params: [0] }
