apiVersion: 1

providers:
  - name: Winnow
    folder: Winnow
    type: file
    options:
      path: $GF_PATHS_PROVISIONING/dashboards
