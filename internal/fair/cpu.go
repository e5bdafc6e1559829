package fair

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"time"
)

const (
	// Work keeps its share of the CPU for a quantum. If it takes longer on a machine that has time to spare,
	// it is waiting for a backend. On a busy one it keeps the share for a few more, but not for ever: a key
	// whose work is all stalled must still be able to ask about it.
	quantum   = 10 * time.Millisecond
	maxQuanta = 5
	// memory is how long a key that has been seen keeps the others to their shares.
	memory = time.Second
)

// CPU shares the processors. A key that is alone may start any amount of work. Beside others, it has as many
// pieces running as there are processors, and the rest wait. It is safe for concurrent use.
type CPU struct {
	queue *Queue
	busy  func() bool

	// The queue's lock guards these: the last key to ask, and the last one before it.
	lastKey         string
	lastAt, otherAt time.Time
}

// NewCPU shares the processors that the program may use.
func NewCPU() *CPU {
	c := &CPU{busy: machineIsBusy}
	share := max(2, runtime.GOMAXPROCS(0))
	c.queue = newQueue(func(key string, held, _ int) bool { return held < share || c.alone(key) })
	return c
}

// machineIsBusy reports whether threads are waiting for a processor just now. Only Linux tells.
func machineIsBusy() bool {
	text, _ := os.ReadFile("/proc/loadavg")
	var average float64
	var runnable int
	_, _ = fmt.Sscanf(string(text), "%f %f %f %d/", &average, &average, &average, &runnable)
	return runnable > runtime.NumCPU() // of which this is one
}

// expire gives a share back after one quantum or more, unless the returned function is called first.
func (c *CPU) expire(give func()) (stop func() bool) {
	return time.AfterFunc(quantum, func() {
		for i := 1; i < maxQuanta && c.contended() && c.busy(); i++ {
			time.Sleep(quantum)
		}
		give()
	}).Stop
}

func (c *CPU) alone(key string) bool { return key == c.lastKey && time.Since(c.otherAt) > memory }

func (c *CPU) contended() bool {
	c.queue.mu.Lock()
	defer c.queue.mu.Unlock()
	return !c.alone(c.lastKey)
}

func (c *CPU) see(key string) {
	c.queue.mu.Lock()
	defer c.queue.mu.Unlock()
	if key != c.lastKey {
		c.lastKey, c.otherAt = key, c.lastAt
	}
	c.lastAt = time.Now()
}

// party is whom some work is for. It is zero for the gateway's own.
type party struct {
	key string
	cpu *CPU
}

type partyKey struct{}

func partyOf(ctx context.Context) party {
	p, _ := ctx.Value(partyKey{}).(party)
	return p
}

// For returns a context whose work counts towards a key's shares.
func (c *CPU) For(ctx context.Context, key string) context.Context {
	return context.WithValue(ctx, partyKey{}, party{key, c})
}

// Run waits until a piece of the context's work may start, and returns what to call at its end. If the
// context ends first, the work may start, since all that is left for it is to fail.
func Run(ctx context.Context) (done func()) {
	p := partyOf(ctx)
	if p.cpu == nil {
		return func() {}
	}
	p.cpu.see(p.key)
	give, err := p.cpu.queue.Take(ctx)
	if err != nil {
		return func() {}
	}
	stop := p.cpu.expire(give)
	return func() {
		stop()
		give()
	}
}
