package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// memory is a size in /proc/PID/status, such as VmRSS. It is 0 for a process that has gone.
func memory(pid int, field string) (bytes int64) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), field+":")
	_, _ = fmt.Sscan(rest, &bytes)
	return bytes << 10
}

// ofEachThread returns what a file in /proc holds for each thread of a process.
func ofEachThread(pid int, name string) (texts []string) {
	files, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/%s", pid, name))
	for _, file := range files {
		text, _ := os.ReadFile(file) // a thread may have ended
		texts = append(texts, string(text))
	}
	return texts
}

// cpuTime is how long some processes have run on a core.
func cpuTime(pids ...int) (total time.Duration) {
	for _, pid := range pids {
		for _, text := range ofEachThread(pid, "schedstat") {
			var ran int64
			_, _ = fmt.Sscan(text, &ran)
			total += time.Duration(ran)
		}
	}
	return total
}

func (g *subject) peak() int64 { return memory(g.cmd.Process.Pid, "VmHWM") }

// forgetPeak makes peak start again from what the gateway holds now.
func (g *subject) forgetPeak() {
	must(g, os.WriteFile(fmt.Sprintf("/proc/%d/clear_refs", g.cmd.Process.Pid), []byte("5"), 0o600))
}

func (g *subject) providerIDs() (pids []int) {
	for child := range strings.FieldsSeq(strings.Join(ofEachThread(g.cmd.Process.Pid, "children"), " ")) {
		pid, _ := strconv.Atoi(child)
		pids = append(pids, pid)
	}
	return pids
}

// providers returns a size of each of the gateway's provider processes.
func (g *subject) providers(field string) (sizes []int64) {
	for _, pid := range g.providerIDs() {
		sizes = append(sizes, memory(pid, field))
	}
	return sizes
}

// peakTogether adds up the most that the gateway and its one provider process have each held.
func (g *subject) peakTogether() int64 {
	sizes := g.providers("VmHWM")
	if len(sizes) != 1 {
		g.Fatalf("the gateway has %d provider processes, so their peak is not known", len(sizes))
	}
	return g.peak() + sizes[0]
}

func sum(sizes []int64) (total int64) {
	for _, size := range sizes {
		total += size
	}
	return total
}

// sampling calls look at once, and then at an interval for as long as some work takes.
func sampling(every time.Duration, look, work func()) {
	over, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for tick := time.Tick(every); ; {
			look()
			select {
			case <-tick:
			case <-over:
				return
			}
		}
	}()
	defer func() { close(over); <-stopped }()
	work()
}
