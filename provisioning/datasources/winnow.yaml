apiVersion: 1

datasources:
  - name: Winnow
    uid: winnow
    type: winnow-logs-datasource
    access: proxy
    isDefault: true
    editable: true
    jsonData:
      # A directory under the plugin's allowed_paths, or s3://bucket/prefix.
      lake: $WINNOW_LAKE
      tenant: default
      maxLines: 1000
