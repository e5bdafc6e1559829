package main

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"time"

	"github.com/spf13/cobra"

	"github.com/tofugate/tofugate/internal/config"
)

const healthTimeout = 5 * time.Second

func healthCommand() *cobra.Command {
	var flags configFlags
	cmd := &cobra.Command{
		Use:   "health --config FILE",
		Short: "Ask the gateway on this machine whether it is alive",
		Long: "Ask for /healthz at the address on which the config listens, and exit with 1 unless that is a 200.\n" +
			"It is the health check of an image that has no shell and no curl.",
		Args: cobra.NoArgs,
		RunE: flags.loading(true, func(cmd *cobra.Command, cfg *config.Config, _ []string) error {
			target, err := healthURL(cfg)
			if err != nil {
				return err
			}
			return probe(cmd.Context(), target)
		}),
	}
	flags.addFile(cmd)
	flags.addListen(cmd)
	return cmd
}

func healthURL(cfg *config.Config) (string, error) {
	host, port, err := net.SplitHostPort(cfg.Listen)
	if err != nil {
		return "", err
	}
	if address, _ := netip.ParseAddr(host); host == "" || address.IsUnspecified() {
		host = "127.0.0.1" // Go listens on both families for [::] too
	}
	target := url.URL{Scheme: "http", Host: net.JoinHostPort(host, port), Path: "/healthz"}
	if cfg.TLS != nil {
		target.Scheme = "https"
	}
	return target.String(), nil
}

// probe uses no proxy, and accepts any certificate: the gateway's is for its public name, and the
// request holds no secret.
func probe(ctx context.Context, target string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target, nil)
	if err != nil {
		return err
	}
	transport := &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}
	response, err := (&http.Client{Transport: transport, Timeout: healthTimeout}).Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %s", target, response.Status)
	}
	return nil
}
