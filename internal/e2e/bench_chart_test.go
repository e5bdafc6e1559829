package e2e

import (
	"flag"
	"fmt"
	"html"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

var drawChart = flag.Bool("chart.draw", false, "write the README's chart, and do not compare it")

func TestTheChartIsOfTheFigures(t *testing.T) {
	t.Parallel()
	const path = "../../docs/speed.svg"
	drawn := chartOf(t, readText(t, "../../docs/performance.md"))
	if *drawChart {
		must(t, os.WriteFile(path, []byte(drawn), 0o600))
	} else if readText(t, path) != drawn {
		t.Error("docs/speed.svg is not of the table in docs/performance.md: run `make chart`")
	}
}

// chartOf draws some rows of the benchmark's table. A bar is the gateway's time, as a share of tofu's.
func chartOf(t *testing.T, table string) string {
	const left, full = 170, 360.0
	var body strings.Builder
	y := 6
	bar := func(label, colour string, share float64, figure string) {
		y += 19
		fmt.Fprintf(&body, `<text x="%d" y="%d" text-anchor="end">%s</text>`, left-8, y, label)
		fmt.Fprintf(&body, `<rect x="%d" y="%d" width="%.1f" height="14" fill="%s"/>`, left, y-12, share*full, colour)
		fmt.Fprintf(&body, `<text x="%.1f" y="%d">%s</text>`+"\n", left+share*full+6, y, figure)
	}
	for _, work := range []string{"One create", "Apply of a new stack of 1,000", "Its plan, with no change", "The same, with `refresh: 1h`"} {
		y += 26
		fmt.Fprintf(&body, `<text x="14" y="%d" font-weight="bold">%s</text>`+"\n", y, html.EscapeString(strings.ReplaceAll(work, "`", "")))
		for _, store := range []string{"SQLite", "PostgreSQL"} {
			row := regexp.MustCompile(`(?m)^\| ` + regexp.QuoteMeta(work) + ` \| ` + store + ` \| ([\d.]+ m?s).*? \| .(tofu \w+). ([\d.]+ m?s).*? \| ([\d.]+)×`).FindStringSubmatch(table)
			if row == nil {
				t.Fatalf("the table has no row %q for %s", work, store)
			}
			lead, err := strconv.ParseFloat(row[4], 64)
			must(t, err)
			if store == "SQLite" {
				bar(row[2], "#9aa4af", 1, row[3])
			}
			bar("tofugate, "+store, "#1f7a5c", 1/lead, row[1]+", "+row[4]+"× as fast")
		}
	}
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="620" height="%d" font-family="sans-serif" font-size="13" fill="#1f2328">
<rect width="100%%" height="100%%" rx="6" fill="#fff"/>
%s</svg>
`, y+18, &body)
}
