package e2e

import (
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"sync"
	"testing"

	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/testenv"
)

// The two ways in which clients speak: with a handshake, and as the protocol has it since this date.
const withHandshake, sessionless = "legacy", "2026-07-28"

// mcpClient is the official TypeScript client, as one caller in one namespace.
type mcpClient struct {
	t         *testing.T
	token, ns string
	mu        *sync.Mutex
	in        io.Writer
	out       *json.Decoder
}

func newMCPClient(t *testing.T, mode string, replicas ...*gateway) mcpClient {
	cmd := exec.Command(testenv.Node(t), "testdata/mcp.cjs", mode)
	for _, g := range replicas {
		cmd.Args = append(cmd.Args, g.url)
	}
	cmd.Env, cmd.Stderr = []string{"NODE_PATH=" + testenv.NodeModules(t, "../testenv/mcp")}, os.Stderr
	in, err := cmd.StdinPipe()
	must(t, err)
	out, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() { _ = in.Close(); _ = cmd.Wait() })
	return mcpClient{t: t, token: "key-of-dev", ns: "acme", mu: new(sync.Mutex), in: in, out: json.NewDecoder(out)}
}

func (m mcpClient) by(subject string) mcpClient {
	m.token = "key-of-" + subject
	return m
}

// send returns what the client gave, and the size of the last answer that it got.
func (m mcpClient) send(order map[string]any) (*reply, int) {
	m.t.Helper()
	m.mu.Lock()
	defer m.mu.Unlock()
	order["token"] = m.token
	must(m.t, json.NewEncoder(m.in).Encode(order))
	var got struct {
		Result json.RawMessage
		Bytes  int
	}
	must(m.t, m.out.Decode(&got))
	request := &http.Request{Method: "MCP", URL: &url.URL{Path: doc.Clip(quote(order), 300)}}
	return &reply{t: m.t, request: request, status: http.StatusOK, header: http.Header{}, body: string(got.Result)}, got.Bytes
}

func (m mcpClient) tools() *reply {
	m.t.Helper()
	r, size := m.send(map[string]any{})
	if size >= 10_000 || size < 1000 {
		m.t.Errorf("the list of tools has %d bytes", size)
	}
	return r
}

// call takes arguments in YAML. Its reply is the tool's answer, or its problem with that problem's status.
func (m mcpClient) call(tool, arguments string) *reply {
	m.t.Helper()
	args, err := doc.Parse([]byte("{"+arguments+"}"), doc.YAML)
	must(m.t, err)
	r, size := m.send(map[string]any{"tool": tool, "args": args})
	if size >= 25_000 {
		m.t.Errorf("the answer has %d bytes: %s", size, r)
	}
	result := r.lacks("/thrown").at("")
	r.body = r.text("/content/0/text")
	if result.Get("isError") != nil {
		must(m.t, json.Unmarshal([]byte(r.text("/status")), &r.status))
	} else if len(result.Get("structuredContent").Fields) != len(r.at("").Fields) {
		m.t.Errorf("the structured content is not the text: %s", r)
	}
	return r
}

// on calls a tool for the resource TYPE/NAME.
func (m mcpClient) on(tool, typ, name, more string) *reply {
	m.t.Helper()
	return m.call(tool, "namespace: "+m.ns+", type: "+typ+", name: "+name+", "+more)
}

func (m mcpClient) operation(id, more string) *reply {
	m.t.Helper()
	return m.call("get_operation", "namespace: "+m.ns+", id: "+id+", "+more)
}
