//go:build mage

// Run a target with `go tool mage NAME`.
package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"github.com/grafana/grafana-plugin-sdk-go/build"
	"github.com/magefile/mage/mg"
	"github.com/magefile/mage/sh"
	"github.com/magefile/mage/target"
)

const (
	pluginID = "winnow-logs-datasource"
	// tags is what the SDK builds with. Using it everywhere keeps to one build cache.
	tags     = "-tags=arrow_json_stdlib"
	linter   = "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0"
	demoLake = ".cache/demo/lake"
)

var here = platform{runtime.GOOS, runtime.GOARCH}

func init() {
	err := build.SetBeforeBuildCallback(func(config build.Config) (build.Config, error) {
		config.PluginJSONPath = "."
		return config, nil
	})
	if err = cmp.Or(err, os.Setenv("CGO_ENABLED", "0")); err != nil {
		panic(err)
	}
}

// Demo ingests sample logs and queries them through the real plugin executable. It needs only Go.
func Demo() error {
	fmt.Println("Building the plugin and the winnow command; the first build takes a few minutes")
	mg.SerialDeps(backend, cli)
	return makeDemoLake("-plugin", here.plugin())
}

// Build makes the plugin in dist/ and the command in bin/.
func Build() {
	mg.SerialDeps(frontend, backend, cli)
}

// Test runs the Go tests, the frontend's, and the browser tests if Chromium is installed.
func Test() error {
	if err := sh.RunV("go", "test", tags, "-vet=off", "./..."); err != nil { // Lint vets
		return err
	}
	mg.Deps(nodeModules)
	if err := sh.RunV("npm", "test"); err != nil {
		return err
	}
	if os.Getenv("CI") == "" && onPath("chromium") == "" {
		fmt.Println("Skipping the browser tests: there is no chromium on PATH")
		return nil
	}
	return sh.RunV("npm", "run", "test:browser")
}

// Lint runs golangci-lint, eslint and the TypeScript compiler.
func Lint() error {
	mg.Deps(nodeModules)
	return errors.Join(
		sh.RunV("go", "run", linter, "run"),
		sh.RunV("npm", "run", "lint"),
		sh.RunV("npm", "run", "typecheck"),
	)
}

// Preview serves the editors on a local page, with the real plugin executable and the demo lake behind them.
func Preview() error {
	mg.SerialDeps(frontend, cli)
	if err := makeDemoLake(); err != nil {
		return err
	}
	return goRun("./tests/preview", "-lake", demoLake)
}

// Grafana starts Grafana with the plugin, the demo lake, a dashboard and alert rules.
func Grafana() error {
	start := localGrafana
	if onPath("grafana") == "" {
		if !quietly("docker", "compose", "version") || !quietly("docker", "info") {
			return errors.New("this needs a `grafana` on PATH, or Docker with Compose and its engine running, and found neither; " +
				"`go tool mage preview` shows the editors without Grafana")
		}
		start = dockerGrafana
	}
	mg.Deps(Build)
	if err := makeDemoLake(); err != nil {
		return err
	}
	fmt.Println("Grafana will be at http://localhost:3000/d/winnow-service")
	return start()
}

// Bench compares Winnow with other log stores.
func Bench() error { return goRun("./tests/bench") }

// BenchReceivers compares the CPU time that Winnow and VictoriaLogs take to receive logs.
func BenchReceivers() error { return goRun("./tests/bench", "receivers") }

// Collector builds an OpenTelemetry Collector, and has it deliver logs with the documented configuration.
func Collector() error {
	executable, err := filepath.Abs(filepath.Join(".cache", here.executable("collector")))
	if err == nil {
		err = sh.RunV("go", "build", "-C", "tests/collector", "-o", executable)
	}
	if err != nil {
		return err
	}
	return sh.RunWithV(map[string]string{"WINNOW_COLLECTOR": executable}, "go", "test", tags, "-v", "-count=1", "-run=TestCollector", "./tests/serve")
}

// Trino installs Trino with micromamba, starts two nodes on loopback, and compares their answers with the embedded engine's.
func Trino() error {
	return sh.RunV("go", "test", tags+",trino", "-v", "-count=1", "-timeout=1h", "./tests/trino")
}

func backend() error { return here.buildPlugin() }

func cli() error { return here.buildCLI(filepath.Join("bin", here.executable("winnow"))) }

func frontend() error {
	mg.Deps(nodeModules)
	return sh.RunV("npm", "run", "build")
}

// nodeModules installs the frontend's packages when the lockfile is newer than they are.
func nodeModules() error {
	if onPath("npm") == "" {
		return errors.New("the frontend needs Node.js 20.19 or later, with npm on PATH")
	}
	stale, err := target.Path("node_modules/.package-lock.json", "package-lock.json")
	if err != nil || !stale {
		return err
	}
	return sh.RunV("npm", "ci", "--no-audit", "--no-fund")
}

// makeDemoLake starts afresh, so that the logs end now.
func makeDemoLake(flags ...string) error {
	if err := os.RemoveAll(demoLake); err != nil {
		return err
	}
	return goRun("./tests/demo", append(flags, "-lake", demoLake, "-cli", filepath.Join("bin", here.executable("winnow")))...)
}

func dockerGrafana() error {
	if err := (platform{"linux", runtime.GOARCH}).buildPlugin(); err != nil {
		return err
	}
	return sh.RunV("docker", "compose", "up")
}

func localGrafana() error {
	root, err := os.Getwd()
	if err != nil {
		return err
	}
	home, err := grafanaHome()
	if err != nil {
		return err
	}
	state := filepath.Join(root, ".cache", "grafana")
	plugins := filepath.Join(state, "plugins")
	if err := cmp.Or(os.RemoveAll(filepath.Join(plugins, pluginID)), os.CopyFS(filepath.Join(plugins, pluginID), os.DirFS("dist"))); err != nil {
		return err
	}
	settings := fmt.Sprintf("[plugin.%s]\nallowed_paths = `%s`\n", pluginID, filepath.Join(root, demoLake))
	if err := os.WriteFile(filepath.Join(state, "grafana.ini"), []byte(settings), 0o644); err != nil {
		return err
	}
	return sh.RunWithV(map[string]string{
		"GF_PATHS_DATA":                             filepath.Join(state, "data"),
		"GF_PATHS_LOGS":                             filepath.Join(state, "logs"),
		"GF_PATHS_PLUGINS":                          plugins,
		"GF_PATHS_PROVISIONING":                     filepath.Join(root, "provisioning"),
		"GF_PLUGINS_ALLOW_LOADING_UNSIGNED_PLUGINS": pluginID,
		"GF_SERVER_HTTP_ADDR":                       "127.0.0.1",
		"GF_AUTH_ANONYMOUS_ENABLED":                 "true",
		"GF_AUTH_ANONYMOUS_ORG_ROLE":                "Editor",
		"WINNOW_LAKE":                               filepath.Join(root, demoLake),
	}, "grafana", "server", "--homepath", home, "--config", filepath.Join(state, "grafana.ini"))
}

// grafanaHome finds Grafana's own files, which lie where its archive or package put them.
func grafanaHome() (string, error) {
	executable, err := filepath.EvalSymlinks(onPath("grafana"))
	if err != nil {
		return "", err
	}
	prefix := filepath.Dir(filepath.Dir(executable))
	for _, home := range []string{os.Getenv("GF_PATHS_HOME"), prefix, filepath.Join(prefix, "share", "grafana")} {
		if _, err := os.Stat(filepath.Join(home, "conf", "defaults.ini")); err == nil {
			return home, nil
		}
	}
	return "", errors.New("found grafana but not its conf/defaults.ini; set GF_PATHS_HOME to the folder that holds conf")
}

func goRun(pkg string, args ...string) error {
	return sh.RunV("go", append([]string{"run", tags, pkg}, args...)...)
}

func onPath(name string) string {
	path, _ := exec.LookPath(name)
	return path
}

func quietly(name string, args ...string) bool { return exec.Command(name, args...).Run() == nil }
