//go:build trino

package trino

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"log"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	_ "github.com/trinodb/trino-go-client/trino"

	"github.com/winnow-logs/winnow/tests/host"
)

var (
	clusterURL = flag.String("cluster", "", "the URL of a running cluster that shares this file system; by default one is started")

	coordinator, worker *exec.Cmd // nil with -cluster
)

func TestMain(m *testing.M) {
	flag.Parse()
	if err := runOnCluster(m); err != nil {
		log.Fatal(err)
	}
}

func runOnCluster(m *testing.M) error {
	if *clusterURL == "" {
		dir, err := os.MkdirTemp("", "winnow-trino")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		defer func() { stop(worker); stop(coordinator) }()
		if err := startCluster(context.Background(), dir); err != nil {
			logs, _ := os.ReadFile(filepath.Join(dir, "coordinator", "log"))
			return fmt.Errorf("start Trino: %w\n%s", err, logs[max(0, len(logs)-4096):])
		}
	}
	m.Run()
	return nil
}

// install returns a conda prefix that holds trino-server and its Java.
func install(ctx context.Context) (string, error) {
	prefix := cmp.Or(os.Getenv("WINNOW_TRINO_PREFIX"), filepath.Join(host.Root(), ".cache", "trino"))
	if _, err := os.Stat(filepath.Join(prefix, "bin", "trino-server")); err == nil {
		return prefix, nil
	}
	log.Println("installing trino-server from conda-forge in", prefix)
	output, err := exec.CommandContext(ctx, "micromamba", "create", "--yes", "--quiet", "--prefix", prefix,
		"--override-channels", "--channel", "conda-forge", "trino-server=434").CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("micromamba (https://mamba.readthedocs.io): %w\n%s", err, output)
	}
	return prefix, nil
}

func freePort(ctx context.Context) (string, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	_, port, err := net.SplitHostPort(listener.Addr().String())
	return port, errors.Join(err, listener.Close())
}

const nodeProperties = `node.environment=test
node.internal-address=127.0.0.1
node.bind-ip=127.0.0.1
http-server.http.port=%s
http-server.log.enabled=false
discovery.uri=http://127.0.0.1:%s
plugin.dir=%s
query.max-length=100000000
`

// The coordinator does no scanning, so that answers prove that the worker did.
const coordinatorProperties = `coordinator=true
node-scheduler.include-coordinator=false
query.remote-task.max-error-duration=10s
query-manager.required-workers-max-wait=10s
`

const catalogProperties = `connector.name=hive
hive.metastore=file
hive.metastore.catalog.dir=file://%s
hive.security=allow-all
hive.recursive-directories=true
hive.domain-compaction-threshold=100000
`

func startCluster(ctx context.Context, dir string) error {
	prefix, err := install(ctx)
	if err != nil {
		return err
	}
	server, plugins := filepath.Join(prefix, "opt", "trino-server"), filepath.Join(dir, "plugin")
	if err := errors.Join(os.Mkdir(plugins, 0o755), os.Symlink(filepath.Join(server, "plugin", "hive"), filepath.Join(plugins, "hive"))); err != nil {
		return err
	}
	start := func(name, port, discovery, properties string) (*exec.Cmd, error) {
		home := filepath.Join(dir, name)
		err := errors.Join(
			os.MkdirAll(filepath.Join(home, "etc", "catalog"), 0o755),
			os.WriteFile(filepath.Join(home, "etc", "config.properties"), []byte(fmt.Sprintf(nodeProperties, port, discovery, plugins)+properties), 0o644),
			os.WriteFile(filepath.Join(home, "etc", "catalog", "hive.properties"), fmt.Appendf(nil, catalogProperties, filepath.Join(dir, "metastore")), 0o644),
		)
		output, createErr := os.Create(filepath.Join(home, "log"))
		if err := errors.Join(err, createErr); err != nil {
			return nil, err
		}
		defer output.Close()
		// Short tests spend longer in Java's optimising compiler than it saves them.
		node := exec.CommandContext(ctx, filepath.Join(prefix, "bin", "java"), "-Xmx3G", "-XX:TieredStopAtLevel=1", "-XX:ReservedCodeCacheSize=256M",
			"-Djdk.attach.allowAttachSelf=true", "-Dconfig=etc/config.properties", "-cp", filepath.Join(server, "lib", "*"), "io.trino.server.TrinoServer")
		node.Dir, node.Stdout, node.Stderr = home, output, output
		return node, node.Start()
	}
	first, err := freePort(ctx)
	if err != nil {
		return err
	}
	second, err := freePort(ctx)
	if err != nil {
		return err
	}
	if coordinator, err = start("coordinator", first, first, coordinatorProperties); err != nil {
		return err
	}
	if worker, err = start("worker", second, first, "coordinator=false\n"); err != nil {
		return err
	}
	*clusterURL = "http://test@127.0.0.1:" + first + "?catalog=hive&schema=winnow"
	return eventually(ctx, 8*time.Minute, "SELECT count(*) = 2 FROM system.runtime.nodes WHERE state = 'active'")
}

func stop(node *exec.Cmd) {
	if node != nil && node.Process != nil && node.ProcessState == nil {
		_ = node.Process.Kill() // it may have ended already
		_ = node.Wait()
	}
}

// eventually waits until a statement gives true.
func eventually(ctx context.Context, patience time.Duration, statement string) error {
	db, err := sql.Open("trino", *clusterURL)
	if err != nil {
		return err
	}
	defer db.Close()
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(250 * time.Millisecond) {
		var holds bool
		if err = db.QueryRowContext(ctx, statement).Scan(&holds); holds {
			return nil
		}
	}
	return errors.Join(fmt.Errorf("never true: %s", statement), err)
}
