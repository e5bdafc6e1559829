package cli

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode/utf8"

	"github.com/mattn/go-isatty"

	"github.com/tofugate/tofugate/api/client"
)

// style is a terminal's code for a way of showing text.
type style string

const (
	bold   style = "1"
	faint  style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
	cyan   style = "36"
)

// printer writes lines for people. Text from a gateway must pass through plain or strconv.Quote first:
// it may hold whatever a tenant or a backend put there.
type printer struct {
	w       io.Writer
	color   bool
	failure error // the first failed write
}

func newPrinter(w io.Writer, color string) *printer {
	suits := isTerminal(w) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	return &printer{w: w, color: color == "always" || color == "auto" && suits}
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && isatty.IsTerminal(file.Fd())
}

func (p *printer) line(format string, args ...any) {
	if _, err := fmt.Fprintf(p.w, format+"\n", args...); p.failure == nil {
		p.failure = err
	}
}

func (p *printer) paint(s style, text string) string {
	if !p.color {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
}

// plain escapes whatever could move the cursor, start a line or reorder the text around it.
func plain(text string) string {
	var out strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if strconv.IsPrint(r) && r != utf8.RuneError {
			out.WriteRune(r)
		} else {
			quoted := strconv.Quote(text[:size])
			out.WriteString(quoted[1 : len(quoted)-1])
		}
		text = text[size:]
	}
	return out.String()
}

// paragraph is plain for a text of several lines. It indents all but the first, so that none can pass
// for one of ours.
func paragraph(text string) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	for i := range lines {
		lines[i] = plain(lines[i])
	}
	return strings.Join(lines, "\n    | ")
}

// table prints rows in columns. The first row heads them.
func (p *printer) table(rows [][]string) {
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for _, cell := range row {
			fmt.Fprint(columns, plain(cell), "\t")
		}
		fmt.Fprintln(columns)
	}
	_ = columns.Flush() // a builder takes every write
	for line := range strings.Lines(text.String()) {
		p.line("%s", strings.TrimRight(line, " \n"))
	}
}

// tableOr prints a sentence in place of a table that has only its head.
func (p *printer) tableOr(rows [][]string, otherwise string) {
	if len(rows) == 1 {
		p.line("%s", otherwise)
		return
	}
	p.table(rows)
}

// block prints an object in full, under a name.
func (p *printer) block(name string, object map[string]any) {
	p.line("%s {", plain(name))
	diff{printer: p, whole: true}.fields(1, "", nil, object)
	p.line("}")
}

func (p *printer) notice(s style, label, text string) {
	p.line("%s %s", p.paint(s, label), paragraph(text))
}

func (p *printer) warnings(warnings []string) {
	for _, warning := range warnings {
		p.notice(yellow, "Warning:", warning)
	}
}

// problem prints a refusal or a failure. File is the document that was sent, if any was.
func (p *printer) problem(problem *client.Problem, file string) {
	placed := func(f client.Fault) bool { return f.Line > 0 && file != "" }
	headline, faults := problem.Detail, problem.Errors
	switch { // the detail repeats the first faults
	case slices.ContainsFunc(faults, placed) && problem.Operation == "":
		headline = file + " cannot be planned"
	case len(faults) > 1 || slices.ContainsFunc(faults, placed):
		headline = "the request failed"
	case len(faults) == 1 && strings.Contains(headline, faults[0].Detail):
		faults = nil
	}
	p.notice(red, "Error:", headline+" ("+problem.Code+")")
	for _, f := range faults {
		switch {
		case placed(f):
			p.notice(bold, fmt.Sprintf("%s:%d:%d:", plain(file), f.Line, max(f.Column, 1)), f.Detail)
		case f.Pointer != "":
			p.notice(bold, "  "+plain(f.Pointer)+":", f.Detail)
		default:
			p.line("  %s", paragraph(f.Detail))
		}
	}
	if headline != problem.Detail {
		// What follows the faults in the detail says what to do about them.
		last := faults[len(faults)-1].Detail
		at := max(strings.LastIndex(problem.Detail, last), 0) // earlier faults may say the same
		if remedy, ok := strings.CutPrefix(problem.Detail[at:], last+"; "); ok {
			p.line("%s", paragraph(remedy))
		}
	}
	if problem.Code == "unauthenticated" {
		p.line("Give a token with TOFUGATE_TOKEN or --token.")
	}
	if problem.Operation != "" {
		p.line("%s", p.paint(faint, "Operation: "+plain(problem.Operation)))
	}
}
