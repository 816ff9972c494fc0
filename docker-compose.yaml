# Grafana with the plugin and the demo lake. `go tool mage grafana` builds both and starts this.
services:
  grafana:
    image: grafana/grafana:${GRAFANA_VERSION:-12.4.0}
    ports:
      - 127.0.0.1:3000:3000
    environment:
      GF_PLUGINS_ALLOW_LOADING_UNSIGNED_PLUGINS: winnow-logs-datasource
      GF_AUTH_ANONYMOUS_ENABLED: 'true'
      GF_AUTH_ANONYMOUS_ORG_ROLE: Editor
      WINNOW_LAKE: /lakes/demo
    configs:
      - source: grafana.ini
        target: /etc/grafana/grafana.ini
    volumes:
      - ./dist:/var/lib/grafana/plugins/winnow-logs-datasource:ro
      - ./provisioning:/etc/grafana/provisioning:ro
      - ./.cache/demo/lake:/lakes/demo:ro

configs:
  grafana.ini:
    # Grafana hands this to the plugin as GF_PLUGIN_ALLOWED_PATHS.
    content: |
      [plugin.winnow-logs-datasource]
      allowed_paths = /lakes
