package config

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// With two dollars it is no reference, but the way to write one literally.
	envReference = regexp.MustCompile(`\$?\$\{\s*env\.([^}]*?)\s*\}`)
	envName      = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	secretName   = regexp.MustCompile(`(?i)TOKEN|SECRET|PASS|PWD|KEY|AUTH|CREDENTIAL|DSN`)
)

// substitute replaces each ${env.NAME} in text, and each literal one with what literal returns.
func substitute(text string, replace, literal func(string) string) string {
	return envReference.ReplaceAllStringFunc(text, func(reference string) string {
		if strings.HasPrefix(reference, "$$") {
			return literal(reference)
		}
		return replace(envReference.FindStringSubmatch(reference)[1])
	})
}

// expand returns the text of a value that is no template, and whether all its variables are set.
func (v value) expand() (text string, ok bool) {
	ok = true
	text = substitute(v.node.Text, func(name string) string {
		s, set := v.getenv(name)
		ok = ok && set
		return s
	}, func(literal string) string { return literal[1:] })
	return text, ok
}

func (v value) getenv(name string) (string, bool) {
	if !envName.MatchString(name) {
		v.failf("has ${env.%s}, but only a variable's name can follow env.", name)
		return "", false
	}
	s, set := v.opts.Getenv(name)
	switch {
	case !set && !v.opts.Lenient:
		v.failf("needs the environment variable %s, which is not set", name)
	case !set && !slices.Contains(v.unset, name):
		v.unset = append(v.unset, name)
	}
	v.noteSecret(name, s)
	return s, set
}

// noteSecret has a variable's value scrubbed, if its name looks like that of a secret.
func (d *decoder) noteSecret(name, text string) {
	if text != "" && secretName.MatchString(name) && !slices.Contains(d.secrets, text) {
		d.secrets = append(d.secrets, text)
	}
}

var variableName = checked("be the name of one environment variable, such as HTTPS_PROXY", envName.MatchString)

// passedVariables reads a list of names, and gives NAME=value for each that is set. A name stands for
// its upper-case and lower-case forms too, since programs differ in which of a proxy's they read.
func passedVariables(v value) ([]string, bool) {
	names, ok := list(variableName)(v)
	passed := []string{}
	for _, written := range names {
		for _, name := range []string{written, strings.ToUpper(written), strings.ToLower(written)} {
			if text, set := v.opts.Getenv(name); set && !slices.Contains(passed, name+"="+text) {
				passed = append(passed, name+"="+text)
				v.noteSecret(name, text)
			}
		}
	}
	return passed, ok
}
