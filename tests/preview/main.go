// Command preview serves a page that shows the plugin's editors and frames without Grafana.
// The page loads dist/module.js on the real @grafana packages, and its requests reach the real plugin executable.
//
//	npm run build && go run ./tests/preview -lake DIR
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/winnow-logs/winnow/tests/host"
)

func main() {
	lake := flag.String("lake", "", "the lake's directory")
	tenant := flag.String("tenant", "", "the tenant to show")
	addr := flag.String("addr", "127.0.0.1:3300", "a loopback address to listen on")
	flag.Parse()
	log.SetFlags(0)
	if err := run(*lake, *tenant, *addr); err != nil {
		log.Fatal("preview: ", err)
	}
}

func run(lake, tenant, addr string) error {
	if lake == "" {
		return errors.New("name a lake with -lake DIR")
	}
	lake, err := filepath.Abs(lake)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return err
	}
	defer listener.Close()
	if !listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
		return fmt.Errorf("%s is not a loopback address, and the page has no sign-in", addr)
	}
	if err := bundlePage(); err != nil {
		return err
	}
	plugin, err := host.Start(host.Options{AllowedPaths: []string{lake}})
	if err != nil {
		return err
	}
	defer plugin.Close()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	server := &http.Server{Handler: newHandler(plugin, host.JSON{"lake": lake, "tenant": tenant})}
	context.AfterFunc(ctx, func() { server.Close() })
	fmt.Printf("The preview is at http://%s/\n", listener.Addr())
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func bundlePage() error {
	if _, err := os.Stat(filepath.Join(host.Root(), "dist", "module.js")); err != nil {
		return fmt.Errorf("build the frontend first, with npm ci and npm run build: %w", err)
	}
	command := exec.Command("npm", "run", "--silent", "build:preview")
	command.Dir = host.Root()
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("bundle the page: %w\n%s", err, output)
	}
	return nil
}
