package config

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tofugate/tofugate/internal/doc"
)

// Options say how a config meets its environment.
type Options struct {
	// Getenv looks up an environment variable. Nil means os.LookupEnv.
	Getenv func(string) (string, bool)
	// Lenient lists unset variables in Config.Unset, where they would be faults. A value that names
	// one keeps its default, or is a placeholder, so such a config is for checking and not for serving.
	Lenient bool
}

// Load reads a config file. The error is a Faults with every fault found. The Config is never nil:
// beside faults it is as much as could be read, which is enough to look for more.
func Load(file string, opts Options) (*Config, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		if cause, ok := errors.AsType[*fs.PathError](err); ok {
			err = cause.Err
		}
		d, c := begin(file, filepath.Dir(file), opts)
		d.faultf(doc.Pos{}, "cannot read the config: %v", err)
		return d.finish(c)
	}
	return Parse(data, file, opts)
}

// Parse is Load for a file that is read already.
func Parse(data []byte, file string, opts Options) (*Config, error) {
	d, c := begin(file, filepath.Dir(file), opts)
	c.Digest = fmt.Sprintf("%x", sha256.Sum256(data))
	root, err := doc.Parse(data, doc.YAML)
	if cause, ok := errors.AsType[*doc.Error](err); ok {
		d.faultf(cause.Pos, "%s", cause.Detail)
	} else if err != nil {
		d.faultf(doc.Pos{}, "%v", err)
	} else {
		readConfig(value{d, root, "the config", root.Pos}, c)
	}
	return d.finish(c)
}

// begin returns a decoder, and the defaults for it to overwrite.
func begin(file, dir string, opts Options) (*decoder, *Config) {
	if opts.Getenv == nil {
		opts.Getenv = os.LookupEnv
	}
	d := &decoder{opts: opts, file: file}
	d.dir = d.fromWorkingDir(dir)
	return d, &Config{
		File:    file,
		Dir:     d.dir,
		Listen:  "127.0.0.1:8080",
		DataDir: filepath.Join(d.dir, ".tofugate"),
		Wait:    55 * time.Second,
		Limits:  Limits{Body: 8 << 20, Operations: 256, Streams: 1024, Buffered: 64 << 20},
		Store:   Store{Lease: 10 * time.Second, Retention: 30 * 24 * time.Hour, Revisions: 20},
	}
}

// finish applies the gateway's own environment variables.
func (d *decoder) finish(c *Config) (*Config, error) {
	if s, _ := d.opts.Getenv("TOFUGATE_OFFLINE"); s != "" {
		offline, err := strconv.ParseBool(s)
		if err != nil {
			d.faults = append(d.faults, Fault{Detail: "TOFUGATE_OFFLINE must be 1 or 0"})
		}
		c.Install.Offline = c.Install.Offline || offline
	}
	dirs, _ := d.opts.Getenv("TOFUGATE_PLUGIN_DIRS")
	for _, dir := range filepath.SplitList(dirs) {
		if dir != "" {
			c.Install.Dirs = append(c.Install.Dirs, d.fromWorkingDir(dir))
		}
	}
	c.Unset = slices.Sorted(slices.Values(d.unset))
	if len(d.faults) > 0 {
		return c, d.faults.sorted()
	}
	return c, nil
}

func (d *decoder) fromWorkingDir(path string) string {
	abs, err := filepath.Abs(path)
	if err != nil {
		d.faultf(doc.Pos{}, "cannot find the working directory: %v", err)
	}
	return abs
}

// CheckListen refuses to listen beyond loopback unless the config says who may call. Load leaves it
// to its caller, which may change Listen first.
func (c *Config) CheckListen() error {
	if !validHostPort(c.Listen) {
		return fmt.Errorf("cannot listen on %q: write host:port, such as 127.0.0.1:8080", c.Listen)
	}
	host, _, _ := net.SplitHostPort(c.Listen)
	if c.Auth != nil || c.AuthNone || isLoopback(host) {
		return nil
	}
	return fmt.Errorf("listening on %s would let anyone who reaches it use the providers: "+
		"add `auth` to the config, or `auth: none` if something in front checks callers", c.Listen)
}

func isLoopback(host string) bool {
	addr, _ := netip.ParseAddr(host)
	return addr.IsLoopback() || strings.EqualFold(host, "localhost")
}
