package cli

import (
	"strings"
	"testing"

	"github.com/tofugate/tofugate/internal/config"
)

func TestNamesAreValidAndNeverTheSame(t *testing.T) {
	long := strings.Repeat("a", 60)
	taken := takenNames{"web-2": true}
	for _, c := range [][2]string{
		{"web", "web"}, {"WEB", "web-3"}, {"web-3", "web-3-2"},
		{"/acme/Logs (prod)", "acme-logs-prod"}, {"__a_b.c", "a_b-c"}, {"caf\xff\x1b[0m", "caf-0m"},
		{"", "object"}, {"日本", "object-2"},
		{long + "-bcdef", long + "-bc"}, {long + "-bcxyz", long + "-2"}, {long + "bc.d", long + "bc"},
	} {
		if got := taken.take(nameFrom(c[0])); got != c[1] || !config.ValidName(got) {
			t.Errorf("%q: want %q, not %q", c[0], c[1], got)
		}
	}
}
