package plugin

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// Only Grafana's operator can set these, so they bound what a datasource's editor can reach.
const (
	allowedPathsVariable = "GF_PLUGIN_ALLOWED_PATHS"
	ambientRoleVariable  = "GF_PLUGIN_ALLOW_AMBIENT_ROLE"
)

// ambientRoleAllowed is false by default: an editor could have the host's role sign requests to an endpoint of their own.
func ambientRoleAllowed() bool {
	allowed, _ := strconv.ParseBool(os.Getenv(ambientRoleVariable))
	return allowed
}

// allowedLake returns the lake to open: an S3 URL as it is, or a directory with
// its symbolic links resolved, provided that it lies under one of the roots. A
// refusal reads the same whether or not the directory exists.
func allowedLake(lake string, roots []string) (string, error) {
	if scheme, _, _ := strings.Cut(lake, "://"); strings.EqualFold(scheme, "s3") && scheme != lake {
		return lake, nil
	}
	if !filepath.IsAbs(lake) {
		return "", fmt.Errorf("the lake must be s3://bucket/prefix or an absolute directory under %s", allowedPathsVariable)
	}
	resolved := resolveLinks(filepath.Clean(lake))
	for _, root := range roots {
		if !filepath.IsAbs(root) {
			continue
		}
		if inside, err := filepath.Rel(resolveLinks(filepath.Clean(root)), resolved); err == nil && filepath.IsLocal(inside) {
			return resolved, nil
		}
	}
	return "", fmt.Errorf("the lake %s is not under a directory in %s; Grafana's operator can allow it with allowed_paths in the section [plugin.%s]",
		lake, allowedPathsVariable, ID)
}

// resolveLinks resolves as much of a path as exists.
func resolveLinks(path string) string {
	resolved, err := filepath.EvalSymlinks(path)
	if err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolveLinks(parent), filepath.Base(path))
	}
	return path
}
